#include "process/seccomp.h"

#include "base/events.h"
#include "base/kernel/system.h"
#include "base/memory.h"
#include "base/process.h"
#include "process/filter.h"
#include "process/lifecycle.h"

#include <linux/seccomp.h>
#include <string.h>
#include <unistd.h>

/* What would start the library in an executed program, which inherits the filter unseen. The
 * later ones would start a thread. */
static char *const starters[] = {"CPUPROFILE=",
                                 "HEAPPROFILE=",
                                 "CPUPROFILE_REALTIME=",
                                 "NPROF_PARENT=",
                                 "NPROF_ENABLE=",
                                 "NPROF_LISTEN=",
                                 NULL};
enum {
    FIRST_WITH_THREADS = 2,
    FIRST_LIVE = 4
};

static bool any_may_lead_to(const struct sock_fprog *program, const int *calls,
                            enum filter_outcome least)
{
    for (; *calls != END_OF_CALLS; calls++)
        if (filter_may_lead_to(program, *calls, least))
            return true;
    return false;
}

/* The kernel will reject any other. */
static bool is_sound(const struct sock_fprog *program)
{
    return memory_is_readable((uintptr_t)program) && program->len && program->len <= BPF_MAXINSNS &&
           memory_ends_are_readable((uintptr_t)program->filter,
                                    program->len * sizeof *program->filter);
}

static void withhold_settings(char *const *emptied)
{
    for (; *emptied; emptied++)
        for (char **entry = environ; entry && *entry; entry++)
            if (strncmp(*entry, *emptied, strlen(*emptied)) == 0)
                *entry = *emptied;
}

bool sandbox_forbids_live_profiling(const struct sock_fprog *program, const int *calls)
{
    if (!any_may_lead_to(program, calls, FILTER_PUNISHES))
        return false;
    withhold_settings(starters + FIRST_LIVE);
    return true;
}

/* Returns whether there was any. */
static bool refuse_punished(const struct sock_fprog *program, const int *calls)
{
    bool has_any = false;
    for (; *calls != END_OF_CALLS; calls++)
        if (filter_may_lead_to(program, *calls, FILTER_PUNISHES))
            system_call_is_refused[*calls] = has_any = true;
    return has_any;
}

static void end_profiling(const struct sock_fprog *program)
{
    ANNOUNCE(pause_threads);
    lifecycle_forbid();
    withhold_settings(starters);
    /* The relays go on running, and a thread may be just starting. The other vital calls must not
     * be refused: a thread may be about to release a lock, or to restore its mask. */
    refuse_punished(program, (const int[]){SYS_getpid, SYS_gettid, END_OF_CALLS});
    refuse_punished(program, ESSENTIAL_CALLS);
    refuse_punished(program, OTHER_CALLS);
}

void sandbox_expect_strict(void)
{
    struct sock_filter kill = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL);
    if (process_is_ours())
        end_profiling(&(struct sock_fprog){1, &kill});
}

void sandbox_expect_filter(const struct sock_fprog *program, bool is_for_every_thread)
{
    if (!process_is_ours() || !is_sound(program))
        return;
    if (any_may_lead_to(program, VITAL_CALLS, FILTER_FAILS) ||
        any_may_lead_to(program, ESSENTIAL_CALLS, FILTER_PUNISHES)) {
        end_profiling(program);
        return;
    }
    ANNOUNCE(before_filter, program, is_for_every_thread);
    if (any_may_lead_to(program, THREAD_CALLS, FILTER_PUNISHES)) {
        if (is_for_every_thread)
            ANNOUNCE(pause_threads);
        system_call_is_refused[SYS_clone] = true;
        withhold_settings(starters + FIRST_WITH_THREADS);
    }
    if (refuse_punished(program, OTHER_CALLS))
        withhold_settings(starters);
}
