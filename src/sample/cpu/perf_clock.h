/* Samples of user code that do not depend on the kernel's tick, from perf_event_open's task clock.
 *
 * It fires only in user code: that needs no privilege, and never cuts a system call short. A
 * thread's first event fires after a random part of the interval, so that every moment of its life
 * has the same chance. The interval of an event that has no descriptor cannot be changed, so a
 * second event then takes its place. Signal-safe; the caller holds the thread's lock. */
#pragma once

#include "sample/cpu/pools.h"

/* The CPU time between a thread's samples. */
int64_t perf_clock_interval(void);

/* For a thread whose account is about to be opened, with that pool. If the threads of the pool end
 * long before the first sample would be due, the event is left to the first tick. */
void perf_clock_start(struct thread *thread, const struct pool_account *pool, int64_t least_delay);

/* For the calling thread, at a tick, while it has no event. */
void perf_clock_start_late(struct thread *thread);

void perf_clock_stop(struct thread *thread);

/* Stops it if events are scarce and the thread has not run since the last call. */
void perf_clock_stop_if_idle(struct thread *thread);

/* Whether the thread's user code is perf's to sample. */
static inline bool perf_clock_samples(const struct thread *thread)
{
    return thread->clock.perf.page || thread->clock.perf.is_postponed;
}

/* Whether a postponed event would have fired by now. The tick then stands in for it. */
bool perf_clock_is_overdue(const struct thread *thread);

/* After the last two, call perf_clock_go_on. */
enum perf_signal {
    PERF_STALE, /* from an event that has been closed */
    PERF_SAMPLE,
    PERF_FIRST_SAMPLE,
    PERF_FIRST_MISSED, /* it fell in the kernel, and this is a repetition */
};
enum perf_signal perf_clock_receive(struct thread *thread, const ucontext_t *context);
void perf_clock_go_on(struct thread *thread, enum perf_signal first);

/* Whether the host has not moved since perf's last signal, so that the kernel was delivering it. */
bool perf_clock_was_delivering(const struct thread *thread, const ucontext_t *context);
