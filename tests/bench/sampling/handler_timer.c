/* Preloaded behind a profiler, it times the profiler's SIGPROF handler on the thread's CPU clock,
 * and at exit appends "CALLS NANOSECONDS" to $HANDLER_TIMES. Reading the clock is taken off. */
#include <dlfcn.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static void (*handler)(int, siginfo_t *, void *);
static atomic_long calls, total;

static long now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static void timed_handler(int number, siginfo_t *details, void *context)
{
    now(); /* warms the clock's own path */
    long before = now(), start = now();
    handler(number, details, context);
    total += now() - start - (start - before);
    calls++;
}

int sigaction(int number, const struct sigaction *action, struct sigaction *previous)
{
    __typeof__(sigaction) *next = dlsym(RTLD_NEXT, "sigaction");
    if (number != SIGPROF || !action || !(action->sa_flags & SA_SIGINFO))
        return next(number, action, previous);
    struct sigaction timed = *action;
    handler = action->sa_sigaction;
    timed.sa_sigaction = timed_handler;
    return next(number, &timed, previous);
}

__attribute__((destructor)) static void report(void)
{
    const char *path = getenv("HANDLER_TIMES");
    FILE *file = path ? fopen(path, "a") : NULL;
    if (file) {
        fprintf(file, "%ld %ld\n", calls, total);
        fclose(file);
    }
}
