#include "record/attach/inject/samples.h"

#include <signal.h>
#include <stdint.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    PEEK_SIGNALS = 0x4209, /* PTRACE_PEEKSIGINFO, since Linux 3.10 */
    MOST_PENDING = 16,
    /* The top bits of the value of the library's timers, as in src/sample/thread_timer.c. */
    TIMER_MARK = 0xa7c3,
    TIMER_MARK_SHIFT = 48
};

/* From a timer or a perf event. */
static bool is_sample(const siginfo_t *details)
{
    return details->si_code == SI_TIMER
               ? (uintptr_t)details->si_value.sival_ptr >> TIMER_MARK_SHIFT == TIMER_MARK
               : details->si_signo == SIGPROF && details->si_code == POLL_IN;
}

int pending_sample(pid_t thread)
{
    struct {
        uint64_t first;
        uint32_t flags, count;
    } range = {.count = MOST_PENDING};
    siginfo_t pending[MOST_PENDING];
    long count = syscall(SYS_ptrace, PEEK_SIGNALS, thread, &range, pending);
    for (long i = 0; i < count; i++)
        if (is_sample(&pending[i]))
            return pending[i].si_signo;
    return 0;
}

bool is_stopped_for_sample(pid_t thread)
{
    siginfo_t details;
    return ptrace(PTRACE_GETSIGINFO, thread, NULL, &details) == 0 && is_sample(&details);
}
