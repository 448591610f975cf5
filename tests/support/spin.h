/* For test programs: work that takes a known CPU time, on a busy machine too. */
#pragma once

#include <time.h>

/* Keeps a function a frame of its own, under its own name. */
#if defined(__clang__)
#define FRAME __attribute__((noinline, disable_tail_calls))
#else
#define FRAME __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#endif

static inline double seconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

static inline double thread_seconds(void)
{
    return seconds_on(CLOCK_THREAD_CPUTIME_ID);
}

/* Some tens of microseconds in the caller's own frame. */
__attribute__((always_inline)) static inline void spin_briefly(void)
{
    for (int i = 0; i < 50000; i++)
        __asm__ volatile("");
}

/* Returns the CPU time that it took. Reading that clock lets the scheduler switch threads between
 * ticks, so a loop that did it often could miss them all: each stretch is half of what is left. */
__attribute__((always_inline)) static inline double spin(double seconds)
{
    double start = thread_seconds(), used;
    for (long done = 0, stretch = 1;;) {
        for (long i = 0; i < stretch; i++)
            spin_briefly();
        done += stretch;
        if ((used = thread_seconds() - start) >= seconds)
            break;
        double half = done * (seconds - used) / used / 2;
        stretch = half < 1 ? 1 : half > 4.0 * done ? 4 * done : (long)half;
    }
    return used;
}
