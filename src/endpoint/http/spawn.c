#include "endpoint/http/spawn.h"

#include "base/memory.h"
#include "base/signal_set.h"

#include <errno.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define LONGEST_RUN (120 * SECOND)

enum {
    STACK_SIZE = 32 * 1024,
    NOT_STARTED = 127
};

struct spawn {
    _Alignas(16) char watcher_stack[STACK_SIZE], program_stack[STACK_SIZE];
    const char *path;
    char *const *arguments, *const *environment;
    const int *streams;
    pid_t host, supervisor;
    int descriptor; /* an eventfd, since a pidfd cannot be polled before Linux 5.3 */
    _Atomic bool has_ended, has_succeeded;
};

/* The next three share the thread's errno and the host's locks, so they keep to raw system calls.
 */
static int run_program(void *argument)
{
    const struct spawn *spawn = argument;
    system_call(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
    for (int stream = 0; stream < 3; stream++)
        system_call(SYS_dup3, spawn->streams[stream], stream, 0);
    signal_mask_change(SIG_SETMASK, 0);
    system_call(SYS_execve, spawn->path, spawn->arguments, spawn->environment);
    return NOT_STARTED;
}

static bool run_to_its_end(struct spawn *spawn)
{
    signal_mask_change(SIG_SETMASK, ALL_SIGNALS);
    system_call(SYS_prctl, PR_SET_PDEATHSIG, SIGTERM);
    system_call(SYS_setsid); /* out of reach of the host's terminal, and of its kill(0) */
    static const uint64_t default_action[4];
    for (int number = 1; number <= LAST_SIGNAL; number++)
        system_call(SYS_rt_sigaction, number, default_action, NULL, sizeof(signal_set));
    if (system_call(SYS_getppid) != spawn->host)
        return false;
    pid_t program = clone(run_program, spawn->program_stack + STACK_SIZE,
                          CLONE_VM | CLONE_VFORK | SIGCHLD, spawn);
    if (program < 0)
        return false;

    signal_set endings = signal_bit(SIGCHLD) | signal_bit(SIGTERM);
    struct timespec limit = time_to_timespec(LONGEST_RUN);
    while (system_call(SYS_rt_sigtimedwait, &endings, NULL, &limit, sizeof endings) == -EINTR)
        continue;
    int status = -1;
    system_call(SYS_kill, program, SIGKILL); /* nothing to one that has ended */
    system_call(SYS_wait4, program, &status, 0, NULL);
    return status == 0;
}

static int watch(void *argument)
{
    struct spawn *spawn = argument;
    const uint64_t one = 1;
    spawn->has_succeeded = run_to_its_end(spawn);
    spawn->has_ended = true;
    system_call(SYS_write, spawn->descriptor, &one, sizeof one);
    return 0;
}

struct spawn *spawn_start(const char *path, char *const *arguments, char *const *environment,
                          const int streams[3])
{
    struct spawn *spawn = memory_map(sizeof *spawn);
    if (!spawn) {
        errno = ENOMEM;
        return NULL;
    }
    spawn->path = path;
    spawn->arguments = arguments;
    spawn->environment = environment;
    spawn->streams = streams;
    spawn->host = getpid();
    spawn->descriptor = eventfd(0, EFD_CLOEXEC);
    if (spawn->descriptor >= 0) {
        spawn->supervisor =
            clone(watch, spawn->watcher_stack + STACK_SIZE, CLONE_VM | CLONE_FILES, spawn);
        if (spawn->supervisor >= 0)
            return spawn;
        system_call(SYS_close, spawn->descriptor);
    }
    system_call(SYS_munmap, spawn, sizeof *spawn);
    return NULL;
}

int spawn_descriptor(const struct spawn *spawn)
{
    return spawn->descriptor;
}

bool spawn_finish(struct spawn *spawn)
{
    /* Once it has ended, a host that waits with __WALL could free its id. */
    if (!spawn->has_ended)
        system_call(SYS_kill, spawn->supervisor, SIGTERM);
    while (system_call(SYS_wait4, spawn->supervisor, NULL, __WALL, NULL) == -EINTR)
        continue;
    bool has_succeeded = spawn->has_succeeded;
    close(spawn->descriptor);
    system_call(SYS_munmap, spawn, sizeof *spawn);
    return has_succeeded;
}
