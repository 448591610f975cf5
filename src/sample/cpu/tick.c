#include "sample/cpu/tick.h"

#include "base/hash.h"
#include "base/hot.h"
#include "record/recording.h"
#include "sample/cpu/fork_sites.h"
#include "sample/cpu/kernel_entry.h"
#include "sample/cpu/ledger.h"
#include "sample/cpu/perf_clock.h"
#include "sample/cpu/perf_events.h"
#include "sample/cpu/user_clock.h"
#include "sample/sampler.h"
#include "sample/thread_timer.h"
#include "signals/signals.h"
#include "signals/thread_pointer.h"

#include <errno.h>
#include <limits.h>
#include <sys/resource.h>

/* Beside perf, the timer of a thread that stays in user code only watches for that to change. */
#define WATCH_INTERVAL (40 * MILLISECOND)

/* Ticks may never find a thread that perf samples. Its clock is read this often all the same. */
#define MOST_UNREAD (8 * MILLISECOND)
#define MOST_UNREAD_WHILE_SKIPPING (80 * MILLISECOND)

/* A perf event adds about 2 µs to each switch of its thread. One that is switched this often
 * follows no timer that is in step with the tick, so unless the rate is above the tick's it does
 * without. */
#define SHORTEST_CYCLE (200 * MICROSECOND)
#define SWITCH_COUNT_INTERVAL (20 * MILLISECOND)

/* A younger thread needs every tick, to have a few samples. */
#define LEAST_AGE_TO_SKIP (60 * MILLISECOND)

/* A thread that has used this much time with ticks alone is worth a word in the report. */
#define NOTABLE_TIME (50 * MILLISECOND)

enum {
    /* A thread stays in user code only if at most one tick in this many has found the kernel. */
    RARE_KERNEL_SHARE = 200,
    TICKS_BETWEEN_LOOKS = 8
};

HOT_DATA static int64_t tick;

struct interruption {
    struct thread *thread;
    ucontext_t *context;
    int expiries; /* of the timer, or 0 for a signal from perf */
    void (*afterwards)(long elapsed);
};

void cpu_tick_prepare(int64_t kernel_tick)
{
    tick = kernel_tick;
    user_clock_prepare();
}

void cpu_tick_begin(struct thread *thread)
{
    thread->clock.ticks = thread_tick_times(thread->id);
    thread->clock.switches.are_frequent = false;
    thread->clock.kernel_base = thread->clock.ticks.kernel;
    /* On a machine with no idle core, new threads wait for a tick. */
    if (!perf_clock_samples(thread) && thread == thread_current && tick > 0 &&
        pool_note_start(thread->clock.account.pool, time_now(CLOCK_MONOTONIC), tick))
        recordings_add_clocks(FORMAT_CLOCK_IN_STEP);
}

/* Returns whether there is anything to record. */
HOT static bool is_wanted(struct thread *thread, int64_t count)
{
    if (!count || sampler_select(thread, true))
        return count;
    thread->last_sample.depth = 0;
    if (!thread->name_matches)
        perf_clock_stop(thread);
    return false;
}

HOT static void record(struct thread *thread, const ucontext_t *context, enum format_mode mode,
                       int64_t count)
{
    if (is_wanted(thread, count))
        sampler_take(thread, context, mode, count);
}

/* The longest interval within `most` that is a whole number of ticks plus a golden section of one.
 * The ticks that it picks fall evenly on every part of any cycle. */
static int64_t out_of_step(int64_t most)
{
    int64_t part = most % tick, small = tick * 0.381966, large = tick - small;
    return most - part + (part >= large ? large : part >= small ? small : -small);
}

/* Returns 0 for every tick. */
static int64_t best_interval(const struct thread *thread)
{
    const struct thread_clock *clock = &thread->clock;
    if (user_clock_is_needed || ledger_total(thread) < LEAST_AGE_TO_SKIP ||
        ledger_needs_every_tick(thread))
        return 0;
    bool stays_in_user_code =
        ledger_stays_in_user_code(thread) &&
        (clock->ticks.kernel - clock->kernel_base) * RARE_KERNEL_SHARE <= ledger_total(thread);
    int64_t most = stays_in_user_code && clock->perf.page && sampler.period < WATCH_INTERVAL
                       ? WATCH_INTERVAL
                       : sampler.period;
    bool may_skip = most >= 2 * tick && (stays_in_user_code || CONTEXT_SHOWS_KERNEL_ENTRY);
    return may_skip ? out_of_step(most) : 0;
}

/* A signal costs as much as the rest of a sample, so the timer skips the ticks that it can. */
static void choose_interval(struct thread *thread)
{
    int64_t interval = best_interval(thread);
    if (interval != thread->clock.interval)
        thread_timer_set(thread, interval ? interval : EVERY_TICK);
    thread->clock.interval = interval;
}

/* `since` has the ticks since the thread's last signal, of which this is the last. */
static bool tick_was_in_kernel(struct thread *thread, const ucontext_t *context,
                               struct tick_times since)
{
    if (since.kernel <= 0 || user_clock_is_needed || perf_clock_was_delivering(thread, context))
        return false;
    if (since.user <= 0)
        return true;
    return may_have_entered_kernel(context) &&
           (has_surely_entered_kernel(context) ||
            (int64_t)random_below(&thread->random, since.user + since.kernel) < since.kernel);
}

/* The time that a tick stands for. Beside perf it has found the kernel. */
static int64_t weight_of_tick(const struct thread *thread, struct tick_times since, int expiries)
{
    int64_t interval = thread->clock.interval, time = since.user + since.kernel;
    /* A signal from before the timer was set has not waited for its interval. */
    if (interval && interval <= sampler.period && expiries * interval < time + tick)
        return expiries * interval;
    return perf_clock_samples(thread) ? since.kernel : time;
}

RARE static void record_kernel_without_stack(struct thread *thread, int64_t time)
{
    int64_t count = ledger_weigh_tick(thread, time);
    thread->clock.account.in_kernel_at = thread->clock.account.last_reading;
    if (is_wanted(thread, count))
        sampler_record_loss(FORMAT_LOST_KERNEL, FORMAT_STATE_RUNNING, thread, 0, count);
}

RARE static void try_perf(struct thread *thread, const ucontext_t *context)
{
    /* Its signal must get through, and finds the record by the thread pointer. */
    bool may_try = signals_sampling() == SIGPROF && thread == thread_current &&
                   !(signal_set_load(&context->uc_sigmask) & signal_bit(SIGPROF));
    if (thread->name[0] && !thread->name_matches)
        return;
    if (may_try)
        perf_clock_start_late(thread);
    else
        perf_clock_stop(thread);
    if ((!may_try || thread->clock.perf.retry_at) && ledger_total(thread) > NOTABLE_TIME)
        recordings_add_clocks(FORMAT_CLOCK_TICKS_ALONE);
}

RARE static void count_switches(struct thread *thread)
{
    __auto_type switches = &thread->clock.switches;
    struct rusage usage = {0};
    system_call(SYS_getrusage, RUSAGE_THREAD, &usage);
    int64_t now = time_now(CLOCK_MONOTONIC), count = usage.ru_nvcsw + usage.ru_nivcsw;
    /* Twice as long to go back, so that a thread near the limit does not keep changing. */
    int64_t cycle = switches->are_frequent ? 2 * SHORTEST_CYCLE : SHORTEST_CYCLE;
    switches->are_frequent =
        switches->counted_at && (count - switches->count) * cycle > now - switches->counted_at;
    switches->count = count;
    switches->counted_at = now;
    switches->next_count = thread->clock.account.last_reading + SWITCH_COUNT_INTERVAL;
    if (switches->are_frequent)
        perf_clock_stop(thread);
}

__attribute__((noinline)) static void on_tick(struct thread *thread, const ucontext_t *context,
                                              int expiries)
{
    struct thread_clock *clock = &thread->clock;
    struct tick_times now = thread_tick_times(CALLING_THREAD);
    struct tick_times since = {now.user - clock->ticks.user, now.kernel - clock->ticks.kernel};
    clock->ticks = now;
    fork_sites_note_sample();
    ledger_read_clock(thread);

    if (user_clock_is_needed && since.kernel > 0) {
        record_kernel_without_stack(thread, since.kernel);
        since.kernel = 0;
    }
    bool in_kernel = tick_was_in_kernel(thread, context, since);
    if (in_kernel || (since.kernel > 0 && clock->interval))
        clock->account.in_kernel_at = clock->account.last_reading;
    enum format_mode mode = in_kernel ? FORMAT_MODE_KERNEL : FORMAT_MODE_USER;
    if (!perf_clock_samples(thread) || in_kernel)
        record(thread, context, mode,
               ledger_weigh_tick(thread, weight_of_tick(thread, since, expiries)));
    else if (perf_clock_is_overdue(thread))
        record(thread, context, mode, ledger_weigh_perf(thread, perf_clock_interval()));

    bool may_matter =
        (in_kernel && clock->perf.page && sampler.period >= tick) || clock->switches.are_frequent;
    if (may_matter && clock->account.last_reading >= clock->switches.next_count)
        count_switches(thread);
    if (!clock->perf.page && !clock->switches.are_frequent &&
        clock->account.last_reading >= clock->perf.retry_at)
        try_perf(thread, context);
    choose_interval(thread);
}

HOT static void on_perf_signal(struct thread *thread, const ucontext_t *context)
{
    enum perf_signal meaning = perf_clock_receive(thread, context);
    if (meaning == PERF_SAMPLE || meaning == PERF_FIRST_SAMPLE) {
        if (thread->clock.account.perf_since_reading >
            (thread->clock.interval ? MOST_UNREAD_WHILE_SKIPPING : MOST_UNREAD))
            ledger_read_clock(thread);
        record(thread, context, FORMAT_MODE_USER, ledger_weigh_perf(thread, perf_clock_interval()));
        /* On the user clock, time in the kernel waits for the next tick in user code. */
        if (!user_clock_is_needed)
            record(thread, context, FORMAT_MODE_KERNEL, ledger_take_missed(thread));
    }
    if (meaning == PERF_FIRST_SAMPLE || meaning == PERF_FIRST_MISSED)
        perf_clock_go_on(thread, meaning);
}

RARE static void meet_thread(struct thread *thread, ucontext_t *context)
{
    bool is_first = !thread->extent.high;
    if (is_first) {
        stack_extent_init(&thread->extent);
        thread->thread_pointer = thread_pointer_get();
    }
    if (!thread_current)
        thread_current = thread;
    is_first |= !thread->signal_stack;
    if (THREAD_MEMORY(thread->signal_stack, 1, MEMORY_TO_SAMPLE))
        signal_stack_install_in_handler(thread->signal_stack, context, is_first);
}

HOT static void on_work_stack(void *argument)
{
    const struct interruption *interruption = argument;
    struct thread *thread = interruption->thread;
    /* Asking libc where errno is would take it through four cold lines. */
    int *error_number = thread == thread_current ? thread->error_number : NULL;
    if (!error_number)
        error_number = thread->error_number = &errno;
    int saved_errno = *error_number;
    lock_acquire(&thread->lock);
    int64_t before = thread->clock.account.last_reading;
    if (!thread->extent.high || interruption->context->uc_stack.ss_size != SIGNAL_STACK_SIZE)
        meet_thread(thread, interruption->context);
    if (thread->clock.is_running && interruption->expiries)
        on_tick(thread, interruption->context, interruption->expiries);
    else if (thread->clock.is_running)
        on_perf_signal(thread, interruption->context);
    int64_t elapsed = thread->clock.account.last_reading - before;
    lock_release(&thread->lock);
    if (elapsed)
        interruption->afterwards(elapsed);
    /* A thread made by clone shares errno with another, which may be running. */
    if (thread == thread_current)
        *error_number = saved_errno;
}

bool cpu_tick_is_sample(const siginfo_t *details)
{
    return thread_timer_sender(details) || perf_events_sent(details);
}

/* Kept apart from its caller, which may have just set the thread pointer. */
__attribute__((noinline)) HOT static void handle_in_thread(struct interruption *interruption)
{
    struct thread *thread = interruption->thread;
    if (!thread->workspace) {
        HOLD(&thread->lock);
        if (!THREAD_MEMORY(thread->workspace, 1, MEMORY_TO_SAMPLE))
            return;
    }
    recordings_warm_up(&thread->last_sample);
    call_on_stack(interruption, on_work_stack, thread->workspace->work_stack + WORK_STACK_SIZE);
}

/* Beside perf, a tick in user code brings only the kernel's counts, which can wait. No lock is
 * held, but a wrong answer would only put off or bring forward a look at them. */
IGNORES_THREAD_POINTER static bool may_ignore_tick(struct thread_clock *clock,
                                                   const ucontext_t *context)
{
    return CONTEXT_SHOWS_KERNEL_ENTRY && clock->interval && clock->perf.page &&
           !may_have_entered_kernel(context) && ++clock->ticks_in_user_code % TICKS_BETWEEN_LOOKS;
}

IGNORES_THREAD_POINTER HOT bool cpu_tick_handle(const siginfo_t *details, ucontext_t *context,
                                                void (*afterwards)(long elapsed))
{
    struct thread *sender = thread_timer_sender(details);
    if (!sender && !perf_events_sent(details))
        return false;
    if (sender && may_ignore_tick(&sender->clock, context))
        return true;
    WARM_SECTION(nprof_hot);
    uintptr_t found = thread_pointer_get();
    struct thread *thread = sender ? sender : perf_events_receiver(found);
    if (!thread)
        return true;
    /* A signal may outlive its timer, and the record may be another thread's by now. */
    uintptr_t usual = thread->thread_pointer;
    if ((!usual || usual != found) && thread->id != current_thread_id())
        return true;
    int overrun = details->si_overrun < INT_MAX ? details->si_overrun : 0;
    struct interruption interruption = {thread, context, sender ? 1 + overrun : 0, afterwards};
    bool has_moved = usual && usual != found;
    if (has_moved)
        thread_pointer_set(usual);
    handle_in_thread(&interruption);
    if (has_moved)
        thread_pointer_set(found);
    return true;
}
