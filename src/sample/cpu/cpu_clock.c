#include "sample/cpu/cpu_clock.h"

#include "base/events.h"
#include "base/hot.h"
#include "base/kernel/proc_ids.h"
#include "base/libc/loader.h"
#include "record/recording.h"
#include "sample/cpu/exec_mark.h"
#include "sample/cpu/fork_sites.h"
#include "sample/cpu/ledger.h"
#include "sample/cpu/perf_clock.h"
#include "sample/cpu/perf_events.h"
#include "sample/cpu/perf_permission.h"
#include "sample/cpu/tick.h"
#include "sample/sampler.h"
#include "sample/thread_status.h"
#include "sample/thread_timer.h"
#include "sample/wall/wait_ledger.h"
#include "signals/thread_pointer.h"

#include <sys/auxv.h>

/* A thread scan reads every thread's clock, so it gets rarer as threads get more. It looks in /proc
 * only if a twentieth of the time was nobody's; ending threads alone leave a little. */
#define THREAD_SCAN_INTERVAL (200 * MILLISECOND)
#define THREAD_SCAN_INTERVAL_PER_THREAD MILLISECOND
enum {
    SUSPICIOUS_SHARE = 20
};

/* While ticks explain all but this much of the process's time, a scan would find nothing but
 * threads that have ended, which can wait for a few turns. */
#define MOST_UNEXPLAINED (20 * MILLISECOND)
enum {
    MOST_SKIPPED = 8
};

/* See perf_permission_test_after. */
#define BRIEF_PROCESS (50 * MILLISECOND)

static bool is_running, sends_no_signals; /* under threads_lock */
HOT_DATA static _Atomic int64_t time_to_scan;
static struct thread_scan {
    int64_t process_time; /* at the last scan, plus what ticks had reported by the last look */
    int64_t interval;
    int skipped;
} thread_scan; /* under threads_lock */

/* glibc registers a list of robust mutexes for each of its threads. Any other thread may have
 * anything in the register for thread-local storage, and the handler could not run there. */
static bool is_foreign(const struct thread *thread)
{
    void *ours = NULL, *theirs = NULL;
    size_t size;
    system_call(SYS_get_robust_list, 0, &ours, &size);
    return ours && system_call(SYS_get_robust_list, thread->id, &theirs, &size) == 0 && !theirs;
}

/* Returns 0 if the thread cannot be signalled, at least for now. A signal that it blocks would stay
 * pending, for a signalfd to find. */
static int signal_for(const struct thread *thread)
{
    if (sends_no_signals)
        return 0;
    if (thread->is_announced &&
        (thread->is_ours || thread == thread_current || !signals_were_given_back()))
        return thread->is_ours ? 0 : signals_sampling();
    if (is_foreign(thread))
        return 0;
    return thread_status_number(thread->id, "SigBlk", 16) & signal_bit(signals_sampling())
               ? signals_fallback()
               : signals_sampling();
}

/* Returns the signal, or 0. */
static int arm(struct thread *thread, int64_t delay)
{
    thread->clock.interval = 0;
    int number = signal_for(thread);
    if (number)
        thread_timer_create(thread, number, delay);
    return thread->clock.has_timer ? number : 0;
}

static void disarm(struct thread *thread)
{
    thread_timer_delete(thread);
    perf_clock_stop(thread);
}

/* perf's signal finds the record by the thread pointer, which a bare clone shares. */
static bool may_use_perf(const struct thread *thread)
{
    return thread == thread_current || !is_foreign(thread);
}

static void add_thread(struct thread *thread, int64_t delay)
{
    HOLD(&thread->lock);
    /* Since it last had a timer, it may have ended unseen, and its id have gone to another. */
    if (!thread->clock.has_timer && !thread->is_announced) {
        thread->thread_pointer = 0;
        thread->extent = (struct stack_extent){0};
    }
    if (!thread->clock.has_timer && arm(thread, delay) == SIGPROF && may_use_perf(thread))
        perf_clock_start(thread, ledger_pool_of(thread), delay == EVERY_TICK ? 0 : delay);
    /* What came before could not be sampled, and must not add to the weight of what can. */
    if (!thread->clock.is_running) {
        int64_t now = thread_cpu_time(thread);
        ledger_open(thread, now < 0 ? 0 : now);
        cpu_tick_begin(thread);
    }
    wait_ledger_open(thread);
}

void cpu_clock_add_thread(struct thread *thread)
{
    if (is_running)
        add_thread(thread, EVERY_TICK);
}

void cpu_clock_remove_thread(struct thread *thread)
{
    HOLD(&thread->lock);
    wait_ledger_close(thread);
    if (thread->clock.is_running)
        ledger_close(thread);
    disarm(thread);
}

static void add_every_thread(int64_t delay)
{
    threads_discover();
    for (struct thread *thread = NULL; (thread = threads_next(thread));)
        add_thread(thread, delay);
}

/* Returns false if the thread has ended. */
static bool count_thread(struct thread *thread, int64_t *accounted, bool *needs_timer)
{
    HOLD(&thread->lock);
    if (!ledger_read_clock(thread))
        return false;
    *accounted += ledger_total(thread);
    if (!thread->clock.has_timer) {
        *needs_timer |= !thread->is_ours && thread->clock.account.unweighed_ns >= sampler.period;
        ledger_record_as_lost(thread);
    }
    perf_clock_stop_if_idle(thread);
    return true;
}

RARE static void scan_threads(void)
{
    int64_t interval = THREAD_SCAN_INTERVAL + threads_count() * THREAD_SCAN_INTERVAL_PER_THREAD;
    time_to_scan = interval;
    int64_t process_time = time_now(CLOCK_PROCESS_CPUTIME_ID), accounted = 0;
    thread_scan = (struct thread_scan){.process_time = process_time, .interval = interval};
    bool needs_timer = false;
    for (struct thread *thread = NULL; (thread = threads_next(thread));) {
        if (!count_thread(thread, &accounted, &needs_timer)) {
            cpu_clock_remove_thread(thread);
            threads_release(thread);
        }
    }
    if (ledger_reconcile(process_time, accounted) > interval / SUSPICIOUS_SHARE || needs_timer)
        add_every_thread(EVERY_TICK);
}

RARE static void consider_scan(void)
{
    int64_t reported = thread_scan.interval - atomic_exchange(&time_to_scan, thread_scan.interval);
    thread_scan.process_time += reported;
    if (++thread_scan.skipped > MOST_SKIPPED ||
        time_now(CLOCK_PROCESS_CPUTIME_ID) - thread_scan.process_time > MOST_UNEXPLAINED)
        scan_threads();
}

HOT static void after_tick(long elapsed)
{
    if (atomic_fetch_sub(&time_to_scan, elapsed) < elapsed && lock_try(&threads_lock)) {
        if (is_running)
            consider_scan();
        lock_release(&threads_lock);
    }
}

IGNORES_THREAD_POINTER HOT static bool receive_sample(const siginfo_t *details, ucontext_t *context)
{
    return cpu_tick_handle(details, context, after_tick);
}

static void move_timers(void)
{
    HOLD(&threads_lock);
    for (struct thread *thread = NULL; is_running && (thread = threads_next(thread));) {
        HOLD(&thread->lock);
        disarm(thread);
        arm(thread, EVERY_TICK);
    }
}

const struct signal_hooks cpu_clock_hooks = {receive_sample, cpu_tick_is_sample, move_timers};

/* One that does not, such as Go's with -buildmode=pie, takes over every signal behind our back. */
static bool program_uses_libc(void)
{
    struct loaded_object program;
    if (!getauxval(AT_BASE) || !loader_find(getauxval(AT_ENTRY), &program) || !program.map->l_ld)
        return true;
    const ElfW(Dyn) *entry = program.map->l_ld;
    while (entry->d_tag != DT_NULL && entry->d_tag != DT_NEEDED)
        entry++;
    return entry->d_tag == DT_NEEDED;
}

void cpu_clock_start(bool follows_fork, bool is_one_of_many)
{
    HOLD(&threads_lock);
    /* A forked child has its parent's program, and no tracer that the parent lacks. */
    if (!follows_fork && !sends_no_signals)
        sends_no_signals = !program_uses_libc() || thread_status_tracer_is_profiled();
    struct ledger_options options = {kernel_tick(), is_one_of_many,
                                     follows_fork ? fork_sites_enter() : NULL};
    cpu_tick_prepare(options.tick);
    recordings_note_clocks(FORMAT_CLOCK_TIMER | (follows_fork ? perf_events_history() : 0));
    perf_permission_test_after(is_one_of_many ? BRIEF_PROCESS : 0);
    ledger_start(&options);
    time_to_scan = THREAD_SCAN_INTERVAL;
    thread_scan = (struct thread_scan){.interval = THREAD_SCAN_INTERVAL, .skipped = MOST_SKIPPED};
    is_running = true;
    if (!follows_fork) {
        add_every_thread(EVERY_TICK);
    } else if (!thread_current) {
        add_every_thread(DELAY_AFTER_UNKNOWN_FORK);
    } else {
        proc_ids_refresh();
        add_thread(thread_current, fork_sites_is_trusted() ? EVERY_TICK : DELAY_AFTER_UNKNOWN_FORK);
    }
}

void cpu_clock_record_startup(void)
{
    HOLD(&threads_lock);
    if (is_running)
        ledger_record_startup(exec_mark_take());
}

/* No sample may be left pending. */
static void pause_thread(void)
{
    struct thread *thread = thread_current;
    if (!thread)
        return;
    HOLD(&thread->lock);
    disarm(thread);
    siginfo_t details = {0};
    int number;
    while ((number = signal_take_pending(signals_needed(), &details)) > 0) {
        if (!cpu_tick_is_sample(&details)) {
            signal_queue(thread->id, number, &details);
            break;
        }
    }
}

void cpu_clock_stop_signalling(void)
{
    {
        HOLD(&threads_lock);
        sends_no_signals = true;
    }
    move_timers();
    pause_thread();
}

void cpu_clock_find_threads(void)
{
    HOLD(&threads_lock);
    if (is_running) {
        scan_threads();
        add_every_thread(EVERY_TICK);
    }
}

void cpu_clock_settle(void)
{
    HOLD(&threads_lock);
    if (is_running) {
        scan_threads();
        fork_sites_note_end();
        ledger_settle(fork_sites_take_unrecorded());
    }
}

void cpu_clock_stop(void)
{
    cpu_clock_settle();
    HOLD(&threads_lock);
    is_running = false;
    for (struct thread *thread = NULL; (thread = threads_next(thread));) {
        HOLD(&thread->lock);
        disarm(thread);
        thread->clock.is_running = false;
    }
}

void cpu_clock_before_exec(void)
{
    cpu_clock_settle();
    if (is_running)
        exec_mark_set(time_now(CLOCK_PROCESS_CPUTIME_ID));
    pause_thread();
}

void cpu_clock_after_exec(void)
{
    HOLD(&threads_lock);
    if (is_running)
        exec_mark_take();
    if (thread_current)
        cpu_clock_add_thread(thread_current);
}

static void after_fork(void)
{
    is_running = false;
}

ON_PROCESS_EVENTS(.after_fork = after_fork);
