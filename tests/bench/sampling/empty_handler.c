/* Preloaded, it is the least that any sampler does: a SIGPROF at 100 Hz, and nothing else. */
#include <signal.h>
#include <stddef.h>
#include <sys/time.h>

static void do_nothing(int number, siginfo_t *details, void *context)
{
    (void)number, (void)details, (void)context;
}

__attribute__((constructor)) static void begin(void)
{
    struct sigaction action = {.sa_sigaction = do_nothing, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigaction(SIGPROF, &action, NULL);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 10000}, {0, 10000}}, NULL);
}
