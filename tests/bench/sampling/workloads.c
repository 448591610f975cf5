/* workloads KIND [NUMBER...]: small programs that each show one cost of a profiler. */
#include "../../support/spin.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

FRAME static void descend(int frames, double seconds)
{
    if (frames > 1)
        descend(frames - 1, seconds);
    else
        spin(seconds);
}

static void *wait_for_ever(void *unused)
{
    pause();
    return unused;
}

/* Prints the share of a core that the process uses while it does nothing. */
static void idle(int threads, int seconds)
{
    pthread_t thread;
    for (int i = 0; i < threads; i++)
        pthread_create(&thread, NULL, wait_for_ever, NULL);
    sleep(3);
    double start = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    sleep(seconds);
    printf("%f\n", (seconds_on(CLOCK_PROCESS_CPUTIME_ID) - start) / seconds);
}

static int (*set_label)(const char *, const char *);

static void time_labels(int calls)
{
    double start = thread_seconds();
    for (int i = 0; i < calls; i++) {
        set_label("route", "/api/v1/orders/search");
        set_label("route", NULL);
    }
    printf("%g\n", (thread_seconds() - start) / calls);
}

int main(int count, char **arguments)
{
    const char *kind = count > 1 ? arguments[1] : "";
    int number = count > 2 ? strtol(arguments[2], NULL, 10) : 0;
    double seconds = count > 3 ? strtod(arguments[3], NULL) : 0;
    if (strcmp(kind, "deep") == 0)
        descend(number, seconds);
    if (strcmp(kind, "idle") == 0)
        idle(number, seconds);
    if (strcmp(kind, "labels") == 0 && (set_label = dlsym(RTLD_DEFAULT, "nprof_label_set")))
        time_labels(number);
}
