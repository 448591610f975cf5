/* Preloaded behind a profiler, it times the profiler's SIGPROF handler on the thread's CPU clock,
 * and adds to three numbers in the file $HANDLER_TIMES. Reading the clock is taken off. */
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static void (*handler)(int, siginfo_t *, void *);
static struct {
    atomic_long nanoseconds, from_timer, from_perf;
} * totals;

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
    long elapsed = now() - start - (start - before);
    totals->nanoseconds += elapsed;
    ++*(details->si_code == POLL_IN ? &totals->from_perf : &totals->from_timer);
}

static void map_totals(void)
{
    const char *path = getenv("HANDLER_TIMES");
    int file = path ? open(path, O_RDWR) : -1;
    totals = mmap(NULL, sizeof *totals, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (totals == MAP_FAILED)
        abort();
    close(file);
}

static int set_action(int number, const struct sigaction *action, struct sigaction *previous)
{
    __typeof__(sigaction) *next = dlsym(RTLD_NEXT, "sigaction");
    void (*earlier)(int, siginfo_t *, void *) = handler;
    struct sigaction timed;
    if (number == SIGPROF && action && action->sa_flags & SA_SIGINFO) {
        if (!totals)
            map_totals();
        timed = *action;
        handler = action->sa_sigaction;
        timed.sa_sigaction = timed_handler;
        action = &timed;
    }
    int result = next(number, action, previous);
    /* The profiler would take ours for a handler of the host's. */
    if (result == 0 && previous && previous->sa_sigaction == timed_handler)
        previous->sa_sigaction = earlier;
    return result;
}

int sigaction(int number, const struct sigaction *action, struct sigaction *previous)
{
    return set_action(number, action, previous);
}

/* nprof uses this name. */
int __sigaction(int number, const struct sigaction *action, struct sigaction *previous)
{
    return set_action(number, action, previous);
}
