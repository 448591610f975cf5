#include "sample/cpu/perf_clock.h"

#include "base/hash.h"
#include "base/hot.h"
#include "record/recording.h"
#include "sample/cpu/perf_events.h"
#include "sample/sampler.h"
#include "sample/thread_timer.h"

/* The interval is this fraction of the period, so that samples drift through work that repeats in a
 * round number of milliseconds. */
enum {
    INTERVAL_NUMERATOR = 184,
    INTERVAL_DENOMINATOR = 191
};

/* An event that misses repeats, and at a shorter interval would keep the kernel from its work. */
#define SHORTEST_DELAY (30 * MICROSECOND)

/* A thread's first signal may take this long to reach us, as it touches new pages. */
#define LONGEST_DELIVERY (100 * MICROSECOND)

#define RETRY_INTERVAL (200 * MILLISECOND)

HOT int64_t perf_clock_interval(void)
{
    return sampler.period * INTERVAL_NUMERATOR / INTERVAL_DENOMINATOR;
}

static void open_event(struct thread *thread, int64_t delay, bool is_first, enum perf_need need)
{
    struct thread_perf *perf = &thread->clock.perf;
    perf->is_postponed = false;
    perf->is_first = is_first;
    perf->delay = delay > SHORTEST_DELAY ? delay : SHORTEST_DELAY;
    enum perf_outcome outcome = perf_events_open(thread, perf->delay, need);
    if (outcome == PERF_OPENED) {
        perf->due_at = thread_cpu_time(thread) + perf->delay;
        recordings_add_clocks(FORMAT_CLOCK_PERF);
    } else if (outcome == PERF_REFUSED) {
        recordings_add_clocks(FORMAT_CLOCK_PERF_REFUSED);
    }
    bool must_wait = outcome == PERF_REFUSED || (outcome == PERF_SCARCE && need == PERF_FOR_WORK);
    perf->retry_at = must_wait ? thread->clock.account.last_reading + RETRY_INTERVAL : 0;
}

static int64_t random_delay(struct thread *thread)
{
    return 1 + random_below(&thread->random, perf_clock_interval());
}

/* Aims at the next point in the series that `due_at` is part of. */
static void open_in_step(struct thread *thread)
{
    int64_t interval = perf_clock_interval();
    int64_t delay = (thread->clock.perf.due_at - thread_cpu_time(thread)) % interval;
    open_event(thread, delay > 0 ? delay : delay + interval, true, PERF_FOR_WORK);
}

void perf_clock_start(struct thread *thread, const struct pool_account *pool, int64_t least_delay)
{
    struct thread_perf *perf = &thread->clock.perf;
    int64_t delay = least_delay + random_delay(thread), longest = pool->longest_life;
    if (longest && delay > 2 * longest && perf_events_are_at_hand()) {
        perf->is_postponed = true;
        perf->due_at = thread_cpu_time(thread) + delay;
        recordings_add_clocks(FORMAT_CLOCK_PERF);
    } else {
        open_event(thread, delay, true, PERF_IN_CASE);
    }
}

void perf_clock_start_late(struct thread *thread)
{
    if (thread->clock.perf.is_postponed)
        open_in_step(thread);
    else
        open_event(thread, random_delay(thread), true, PERF_FOR_WORK);
}

void perf_clock_stop(struct thread *thread)
{
    perf_events_close(thread);
    thread->clock.perf = (struct thread_perf){0};
}

void perf_clock_stop_if_idle(struct thread *thread)
{
    int64_t before = thread->clock.perf.reading_at_scan;
    thread->clock.perf.reading_at_scan = thread->clock.account.last_reading;
    if (thread->clock.account.last_reading - before < MILLISECOND && perf_events_are_scarce())
        perf_clock_stop(thread);
}

bool perf_clock_is_overdue(const struct thread *thread)
{
    return thread->clock.perf.is_postponed &&
           thread->clock.account.last_reading >= thread->clock.perf.due_at;
}

HOT static uint64_t fingerprint(const ucontext_t *context)
{
    struct registers registers;
    registers_from_context(&registers, context);
    return hash_words(0, registers.values, REGISTER_COUNT);
}

RARE static enum perf_signal receive_first_of_event(struct thread *thread)
{
    struct thread_perf *perf = &thread->clock.perf;
    int64_t lateness = thread_cpu_time(thread) - perf->due_at;
    if (lateness < -perf->delay / 2)
        return PERF_STALE;
    if (!perf->is_first) {
        perf->due_at = 0;
        return PERF_SAMPLE;
    }
    perf_events_close(thread);
    return lateness < LONGEST_DELIVERY || lateness < perf->delay / 2 ? PERF_FIRST_SAMPLE
                                                                     : PERF_FIRST_MISSED;
}

HOT enum perf_signal perf_clock_receive(struct thread *thread, const ucontext_t *context)
{
    struct thread_perf *perf = &thread->clock.perf;
    perf->last_registers = fingerprint(context);
    return !perf->page ? PERF_STALE : perf->due_at ? receive_first_of_event(thread) : PERF_SAMPLE;
}

RARE void perf_clock_go_on(struct thread *thread, enum perf_signal first)
{
    if (!thread->clock.perf.is_first)
        return; /* it has been stopped */
    if (first == PERF_FIRST_SAMPLE)
        open_event(thread, perf_clock_interval(), false, PERF_FOR_WORK);
    else
        open_in_step(thread);
}

bool perf_clock_was_delivering(const struct thread *thread, const ucontext_t *context)
{
    return thread->clock.perf.page && fingerprint(context) == thread->clock.perf.last_registers;
}
