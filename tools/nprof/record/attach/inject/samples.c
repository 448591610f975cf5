#include "record/attach/inject/samples.h"

#include "format/attach_protocol.h"

#include <signal.h>
#include <stdint.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    PEEK_SIGNALS = 0x4209, /* PTRACE_PEEKSIGINFO, since Linux 3.10 */
    MOST_PENDING = 16
};

/* From a timer or a perf event. */
static bool is_sample(const siginfo_t *details)
{
    uintptr_t mark = (uintptr_t)details->si_value.sival_ptr & SAMPLE_TIMER_MARK_MASK;
    return details->si_code == SI_TIMER
               ? mark == SAMPLE_TIMER_MARK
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
