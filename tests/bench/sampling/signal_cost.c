/* Prints the seconds that a CPU timer's signal to an empty handler takes from a program at 100 Hz.
 * A loop reads the clock without pause; a tick leaves a gap, and one with a signal a longer gap. */
#include "../../support/spin.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    GAPS = 400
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

static double median(double *values, int count)
{
    qsort(values, count, sizeof *values, compare);
    return values[count / 2];
}

int main(void)
{
    timer_t timer;
    struct timespec period = {.tv_nsec = 10000000};
    signal(SIGPROF, note_signal);
    if (timer_create(CLOCK_THREAD_CPUTIME_ID, &(struct sigevent){.sigev_signo = SIGPROF}, &timer) ||
        timer_settime(timer, 0, &(struct itimerspec){period, period}, NULL))
        return 1;

    static double gaps[2][GAPS]; /* without a signal, and with one */
    int counts[2] = {0};
    double tick = 0, earlier = 0, before = 0;
    while (counts[1] < GAPS) {
        double now = seconds_on(CLOCK_MONOTONIC), this_tick = seconds_on(CLOCK_MONOTONIC_COARSE);
        if (this_tick != tick) {
            int kind = was_signalled;
            was_signalled = 0;
            if (tick && counts[kind] < GAPS)
                gaps[kind][counts[kind]++] = seconds_on(CLOCK_MONOTONIC) - earlier;
            tick = this_tick;
        }
        earlier = before;
        before = now;
    }
    /* A kernel that ticks at 100 Hz leaves nothing to compare with, so its tick counts too. */
    printf("%g\n", median(gaps[1], GAPS) - median(gaps[0], counts[0]));
}
