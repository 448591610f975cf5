#include "sample/cpu_clock.h"

#include "base/file.h"
#include "base/text.h"
#include "sample/cpu_ledger.h"
#include "sample/cpu_tick.h"
#include "sample/perf_clock.h"
#include "sample/sampler.h"
#include "sample/thread_timer.h"
#include "sample/wait_ledger.h"

/* A census reads every thread's clock, so it gets rarer as threads get more. It looks in /proc only
 * if a twentieth of the time was nobody's; ending threads alone leave a little. */
#define CENSUS_INTERVAL (200 * MILLISECOND)
#define CENSUS_INTERVAL_PER_THREAD MILLISECOND
enum {
    SUSPICIOUS_SHARE = 20
};

static bool is_running; /* under threads_lock */
static _Atomic int64_t time_to_census;

/* A timer's signal would stay pending there, for sigwait or a signalfd to find. */
static bool blocks_our_signal(const struct thread *thread)
{
    static const char FIELD[] = "\nSigBlk:\t";
    static char status[SMALL_PAGE]; /* under threads_lock */
    thread_file_read(thread->id, "status", status, sizeof status);
    const char *field = strstr(status, FIELD);
    signal_set mask;
    if (!field || (field += strlen(FIELD), !text_read_number(&field, 16, &mask)))
        return false;
    /* glibc blocks even its own signals while it starts a thread, but not for long. */
    return mask & signal_bit(signals_sampling()) && !(mask & GLIBC_SIGNALS);
}

static void arm(struct thread *thread, int64_t delay)
{
    thread->clock.is_aimed = false;
    if (!thread->is_ours && (thread->is_announced || !blocks_our_signal(thread)))
        thread_timer_create(thread, signals_sampling(), delay);
}

static void disarm(struct thread *thread)
{
    thread_timer_delete(thread);
    perf_clock_close(thread);
    thread->clock.perf.was_tried = false;
}

static void add_thread(struct thread *thread, bool is_new, int64_t delay)
{
    HOLD(&thread->lock);
    if (!thread->clock.is_running) {
        int64_t base = is_new ? 0 : thread_cpu_time(thread);
        ledger_open(thread, base < 0 ? 0 : base);
    }
    if (!thread->clock.has_timer)
        arm(thread, delay);
}

void cpu_clock_add_thread(struct thread *thread, bool is_new)
{
    if (is_running)
        add_thread(thread, is_new, EVERY_TICK);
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
        add_thread(thread, false, delay);
}

/* Returns false if the thread has ended. */
static bool count_thread(struct thread *thread, int64_t *accounted, bool *needs_timer)
{
    HOLD(&thread->lock);
    if (!ledger_read_clock(thread))
        return false;
    *accounted += ledger_total(thread);
    if (!thread->clock.has_timer) {
        *needs_timer |= !thread->is_ours && thread->clock.credit >= sampler.period;
        ledger_write_off(thread);
    }
    return true;
}

static void take_census(void)
{
    int64_t interval = CENSUS_INTERVAL + threads_count() * CENSUS_INTERVAL_PER_THREAD;
    time_to_census = interval;
    int64_t process_time = time_now(CLOCK_PROCESS_CPUTIME_ID), accounted = 0;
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

static void after_tick(long elapsed)
{
    if ((time_to_census -= elapsed) < 0 && lock_try(&threads_lock)) {
        if (is_running)
            take_census();
        lock_release(&threads_lock);
    }
}

static void handle_signal(int number, siginfo_t *details, void *context)
{
    if (!cpu_tick_handle(details, context, after_tick))
        signals_forward(number, details, context);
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

const struct signal_hooks cpu_clock_hooks = {handle_signal, move_timers};

void cpu_clock_start(int64_t delay)
{
    HOLD(&threads_lock);
    cpu_tick_prepare();
    ledger_start();
    time_to_census = CENSUS_INTERVAL;
    is_running = true;
    add_every_thread(delay);
}

void cpu_clock_find_threads(void)
{
    HOLD(&threads_lock);
    if (is_running) {
        take_census();
        add_every_thread(EVERY_TICK);
    }
}

void cpu_clock_settle(void)
{
    HOLD(&threads_lock);
    if (is_running) {
        take_census();
        ledger_settle();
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

void cpu_clock_pause_thread(void)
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
            system_call(SYS_rt_tgsigqueueinfo, current_process_id(), thread->id, number, &details);
            break;
        }
    }
}

void cpu_clock_resume_thread(void)
{
    HOLD(&threads_lock);
    if (thread_current)
        cpu_clock_add_thread(thread_current, false);
}

void cpu_clock_after_fork(void)
{
    is_running = false;
}
