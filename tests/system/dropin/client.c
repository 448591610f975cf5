/* A program written for gperftools. The first argument names what it does; what it prints must not
 * depend on the library. */
#include "../../support/spin.h"

#include <dlfcn.h>
#include <gperftools/profiler.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

FRAME void first(void)
{
    spin(0.2);
}

FRAME void second(void)
{
    spin(0.2);
}

static void show_state(const char *when)
{
    struct ProfilerState state;
    memset(&state, 1, sizeof state);
    ProfilerGetCurrentState(&state);
    printf("%s: enabled %d %d, name '%s', started %d, lately %d, has samples %d\n", when,
           state.enabled, ProfilingIsEnabledForAllThreads(), state.profile_name,
           state.start_time != 0, labs(time(NULL) - state.start_time) < 600,
           state.samples_gathered > 0);
}

static void control(void)
{
    show_state("at first");
    ProfilerFlush();
    ProfilerStop();
    printf("no folder: %d\n", ProfilerStart("missing/profile"));
    printf("start: %d\n", ProfilerStart("one"));
    printf("again: %d\n", ProfilerStart("never"));
    ProfilerDisable();
    first();
    ProfilerEnable();
    ProfilerFlush();
    struct stat status;
    printf("flushed: %d\n", stat("one", &status) == 0 && status.st_size > 64);
    show_state("running");
    ProfilerStop();
    show_state("stopped");
    second();
    for (int round = 0; round < 2; round++) {
        ProfilerStop();
        printf("with no options: %d\n", ProfilerStartWithOptions("two", NULL));
        (round ? second : first)();
    }
}

static _Thread_local bool is_wanted;

static int filter(void *argument)
{
    return is_wanted && strcmp(argument, "passed on") == 0;
}

static void *registered_thread(void *unused)
{
    ProfilerRegisterThread();
    is_wanted = true;
    second();
    return unused;
}

static void filtered(void)
{
    struct ProfilerOptions options = {filter, "passed on"};
    ProfilerStartWithOptions("one", &options);
    first();
    pthread_t thread;
    pthread_create(&thread, NULL, registered_thread, NULL);
    pthread_join(thread, NULL);
    ProfilerStop();
}

FRAME void show_stacks(int number, siginfo_t *details, void *context)
{
    (void)details;
    for (int skipped = 0; skipped < 3; skipped++) {
        for (int capacity = 1; capacity < 40; capacity *= 5) {
            void *frames[40];
            int depth = ProfilerGetStackTrace(frames, capacity, skipped, context);
            printf("signal %d, %d skipped, room for %d:", number, skipped, capacity);
            Dl_info place;
            for (int i = 0; i < depth && dladdr(frames[i], &place); i++)
                printf(" %s+%tx", place.dli_sname ? place.dli_sname : "?",
                       (char *)frames[i] - (char *)place.dli_fbase);
            puts("");
        }
    }
}

FRAME void stacks(void)
{
    show_stacks(0, NULL, NULL);
    struct sigaction action = {.sa_sigaction = show_stacks, .sa_flags = SA_SIGINFO};
    sigaction(SIGUSR1, &action, NULL);
    raise(SIGUSR1);
}

static void toggle(void)
{
    for (int round = 0; round < 4; round++) {
        raise(SIGUSR2);
        printf("enabled %d\n", ProfilingIsEnabledForAllThreads());
        (round == 0 ? first : second)();
    }
}

int main(int count, char **arguments)
{
    const char *what = count > 1 ? arguments[1] : "";
    if (strcmp(what, "control") == 0) {
        control();
    } else if (strcmp(what, "filtered") == 0) {
        filtered();
    } else if (strcmp(what, "stacks") == 0) {
        stacks();
    } else if (strcmp(what, "toggle") == 0) {
        toggle();
    } else if (strcmp(what, "layout") == 0) {
        printf("%zu %zu %zu %zu %zu %zu\n", sizeof(struct ProfilerOptions),
               offsetof(struct ProfilerOptions, filter_in_thread_arg), sizeof(struct ProfilerState),
               offsetof(struct ProfilerState, start_time),
               offsetof(struct ProfilerState, profile_name),
               offsetof(struct ProfilerState, samples_gathered));
    } else {
        printf("enabled %d, start %d\n", ProfilingIsEnabledForAllThreads(), ProfilerStart("never"));
        first();
    }
    return 0;
}
