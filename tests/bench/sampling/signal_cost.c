/* Prints the seconds that a signal to an empty handler takes from a program at 100 Hz: first a CPU
 * timer's, then a perf event's. A loop reads the clock without pause, and each leaves a gap. The
 * timer's comes on a tick, which would have left one anyway; perf's is an interrupt of its own. */
#include "../../support/spin.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MARGIN 0.3e-3 /* around the time at which a tick is due */

#ifndef COUNT
#define COUNT 500
#endif

struct gap {
    double start, length;
};

static volatile sig_atomic_t was_signalled;

static void note_signal(int number)
{
    was_signalled = number != 0;
}

static int compare(const void *left, const void *right)
{
    double difference = *(const double *)left - *(const double *)right;
    return (difference > 0) - (difference < 0);
}

/* Spins until `limit`, and returns the longest gap after `from`; or until a signal, for its gap. */
static struct gap longest_gap(double from, double limit)
{
    struct gap longest = {0};
    was_signalled = 0;
    /* A gap spans two readings, since the flag is read between them. */
    for (double earlier = seconds_on(CLOCK_MONOTONIC), before = earlier; before < limit;) {
        int is_last = was_signalled;
        double now = seconds_on(CLOCK_MONOTONIC);
        struct gap gap = {earlier, now - earlier};
        if (is_last)
            return gap;
        if (earlier > from && gap.length > longest.length)
            longest = gap;
        earlier = before;
        before = now;
    }
    return longest;
}

static double median(double values[COUNT])
{
    qsort(values, COUNT, sizeof *values, compare);
    return values[COUNT / 2];
}

static double timer_signal(void)
{
    struct timespec tick;
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    /* The tick after a signal must have none. */
    struct timespec period = {.tv_nsec = tick.tv_nsec > 4000000 ? 3 * tick.tv_nsec : 10000000};
    timer_t timer;
    if (timer_create(CLOCK_THREAD_CPUTIME_ID, &(struct sigevent){.sigev_signo = SIGPROF}, &timer) ||
        timer_settime(timer, 0, &(struct itimerspec){period, period}, NULL))
        exit(1);

    double differences[COUNT];
    for (int i = 0; i < COUNT; i++) {
        struct gap signalled = longest_gap(INFINITY, INFINITY);
        double next = signalled.start + (double)tick.tv_nsec / 1e9;
        differences[i] = signalled.length - longest_gap(next - MARGIN, next + MARGIN).length;
    }
    timer_delete(timer);
    return median(differences);
}

/* Where perf is forbidden, no profiler gets such a signal. */
static double perf_signal(void)
{
    struct perf_event_attr settings = {.size = sizeof settings,
                                       .type = PERF_TYPE_SOFTWARE,
                                       .config = PERF_COUNT_SW_TASK_CLOCK,
                                       .sample_period = 9633507,
                                       .exclude_kernel = 1};
    int event = (int)syscall(SYS_perf_event_open, &settings, 0, -1, -1, 0);
    if (event < 0 || fcntl(event, F_SETOWN, getpid()) || fcntl(event, F_SETSIG, SIGPROF) ||
        fcntl(event, F_SETFL, O_ASYNC))
        return 0;
    double gaps[COUNT];
    for (int i = 0; i < COUNT; i++)
        gaps[i] = longest_gap(INFINITY, INFINITY).length;
    return median(gaps);
}

int main(void)
{
    signal(SIGPROF, note_signal);
    printf("%g ", timer_signal());
    printf("%g\n", perf_signal());
}
