#include "process/lifecycle.h"

#include "base/events.h"
#include "base/libc/next.h"
#include "base/message.h"
#include "base/process.h"
#include "base/signal_set.h"
#include "format/command_line.h"
#include "process/rebind.h"
#include "record/background.h"
#include "unwind/loaded_file.h"
#include "unwind/unwind.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>

int __cxa_atexit(void (*function)(void *), void *argument, void *library);

/* Copied at load, since servers overwrite their arguments to show their state. */
static char command[256];

static THREAD_LOCAL bool fork_is_followed;
static atomic_bool is_prepared, is_rebound;

const char *lifecycle_command(void)
{
    return command;
}

bool lifecycle_follows_clone(unsigned long flags)
{
    /* A child that shares any of these cannot have state of its own. */
    return !(flags & (CLONE_VM | CLONE_FILES | CLONE_SETTLS)) && process_is_ours();
}

void lifecycle_after_fork(void)
{
    int saved_errno = errno;
    BLOCK_SIGNALS(saved);
    process_claim();
    ANNOUNCE(after_fork);
    ANNOUNCE(resume_in_child);
    errno = saved_errno;
}

void lifecycle_after_clone(void)
{
    lifecycle_after_fork();
    lifecycle_before_losing_rights(SAME_USER);
}

static void note_fork(void)
{
    fork_is_followed = lifecycle_follows_clone(0);
    if (fork_is_followed)
        ANNOUNCE(before_fork);
}

static void follow_fork_in_parent(void)
{
    if (fork_is_followed)
        ANNOUNCE(after_fork_in_parent);
}

static void follow_fork(void)
{
    if (!fork_is_followed)
        return;
    lifecycle_after_fork();
    /* Only after fork itself has glibc put right the locks that starting a thread takes. */
    ANNOUNCE(start_threads_in_child);
}

bool lifecycle_prepare(void)
{
    static atomic_bool follows_forks;
    if (process_is_claimed() && !process_is_ours())
        return false;
    if (is_prepared)
        return true;
    /* Two threads may both come here. Neither can wait for the other, which may be waiting for the
     * loader's lock that this one holds; so each step is one that can be done twice. */
    message_init();
    unwind_init();
    rebind_own_imports();
    process_claim();
    if (!atomic_exchange(&follows_forks, true))
        pthread_atfork(note_fork, follow_fork_in_parent, follow_fork);
    if (!next_is_behind_us() && !atomic_exchange(&is_rebound, true))
        rebind_interposed_functions(true);
    is_prepared = true;
    return true;
}

void lifecycle_unhook(void)
{
    is_prepared = false;
    if (atomic_exchange(&is_rebound, false))
        rebind_interposed_functions(false);
}

void lifecycle_before_exec(void)
{
    if (process_is_ours()) {
        BLOCK_SIGNALS(saved);
        ANNOUNCE(before_exec);
        background_await();
    }
}

void lifecycle_after_exec(void)
{
    if (process_is_ours()) {
        BLOCK_SIGNALS(saved);
        ANNOUNCE(after_exec);
    }
}

void lifecycle_before_losing_rights(uid_t next_user)
{
    if (process_is_ours()) {
        BLOCK_SIGNALS(saved);
        ANNOUNCE(before_losing_rights, next_user);
    }
}

static void before_filter(const struct sock_fprog *program, bool is_for_every_thread)
{
    (void)program, (void)is_for_every_thread;
    lifecycle_before_losing_rights(SAME_USER);
}

ON_PROCESS_EVENTS(.before_filter = before_filter);

void lifecycle_finish(void)
{
    if (process_is_ours()) {
        BLOCK_SIGNALS(saved);
        ANNOUNCE(finish);
        background_await();
    }
}

void lifecycle_forbid(void)
{
    if (process_is_ours())
        message("profiling ends here: the program's seccomp filter forbids calls that it needs");
    lifecycle_finish();
    process_abandon();
}

static void finish_at_exit(void *unused)
{
    (void)unused;
    lifecycle_finish();
}

void lifecycle_finish_at_exit(void)
{
    /* Registered before the loader's own handler and for no library, so that it runs after every
     * destructor. */
    __cxa_atexit(finish_at_exit, NULL, NULL);
}

void lifecycle_init(int count, char **arguments)
{
    command_line_mask(command, sizeof command, (const char *const *)arguments, count, ' ');
    next_init();
    loaded_file_init();
}
