#include "record/attach/inject/filters.h"

#include "base/kernel/linux.h"
#include "process/filter.h"
#include "record/target/target.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    STRICT_MODE = 1,
    GET_FILTER = 0x420c /* PTRACE_SECCOMP_GET_FILTER, since Linux 4.4 */
};

/* What the stub, the loader and a new thread's malloc add to the library's own. */
static const int loading_calls[] = {
#ifdef SYS_open
    SYS_open, SYS_stat,
#endif
    SYS_brk,  SYS_getrandom, SYS_memfd_create, SYS_sched_getaffinity, END_OF_CALLS};
static const int stub_calls[] = {SYS_tgkill, SYS_munmap, END_OF_CALLS};

/* The first call that rules out the library, or END_OF_CALLS. */
static int find_forbidden_call(const struct sock_fprog *program)
{
    static const struct {
        const int *calls;
        enum filter_outcome least;
    } needs[] = {
        {VITAL_CALLS, FILTER_FAILS},        {stub_calls, FILTER_FAILS},
        {ESSENTIAL_CALLS, FILTER_PUNISHES}, {OTHER_CALLS, FILTER_PUNISHES},
        {THREAD_CALLS, FILTER_PUNISHES},    {loading_calls, FILTER_PUNISHES},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(needs); i++)
        for (const int *call = needs[i].calls; *call != END_OF_CALLS; call++)
            if (filter_may_lead_to(program, *call, needs[i].least))
                return *call;
    return END_OF_CALLS;
}

/* As when nprof runs in the target's container. Such a filter lets nprof trace, and so is a
 * container's, which makes calls fail and never kills. */
static bool has_only_our_filters(const char *status)
{
    static const char *const keys[] = {"Seccomp", "Seccomp_filters", "NoNewPrivs"};
    g_autofree char *own = proc_read(getpid(), "status");
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (proc_number(status, keys[i], 10) != proc_number(own, keys[i], 10))
            return false;
    return true;
}

char *filter_obstacle(pid_t thread)
{
    g_autofree char *status = proc_read(thread, "status");
    uint64_t mode = proc_number(status, "Seccomp", 10);
    if (mode == STRICT_MODE)
        return g_strdup("runs in seccomp's strict mode");
    if (!mode || (has_only_our_filters(status) && proc_shares_our_mounts(thread)))
        return NULL;
    g_autofree struct sock_filter *instructions = g_new(struct sock_filter, BPF_MAXINSNS);
    for (long index = 0;; index++) {
        long length = syscall(SYS_ptrace, GET_FILTER, thread, index, instructions);
        if (length < 0 && index && errno == ENOENT)
            return NULL;
        if (length < 0)
            return g_strdup("has a seccomp filter that might kill it for the library's system "
                            "calls, and only root outside any container can read that");
        int call = find_forbidden_call(&(struct sock_fprog){(unsigned short)length, instructions});
        if (call != END_OF_CALLS)
            return g_strdup_printf("has a seccomp filter that would kill it, or fail, for a "
                                   "system call that the library makes (number %d)",
                                   call);
    }
}
