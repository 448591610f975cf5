/* Writes the last samples before an exec, and hands the new program the signal mask that the host
 * believes it has, and an LD_PRELOAD that it can load. These may run in the child of vfork, so they
 * allocate and change nothing. */
#include "base/libc/next.h"
#include "base/process.h"
#include "interpose/preload.h"
#include "interpose/raw_calls.h"
#include "process/lifecycle.h"
#include "sample/work_stack.h"
#include "signals/hidden_mask.h"
#include "signals/signals.h"

#include <errno.h>
#include <stdarg.h>

static signal_set block_hidden_signals(void)
{
    if (!signals_borrowed() || process_is_abandoned())
        return 0;
    signal_set hidden = hidden_mask_get(signal_mask_change(SIG_BLOCK, 0));
    return hidden ? hidden & ~signal_mask_change(SIG_BLOCK, hidden) : 0;
}

static int unblock(signal_set blocked, int result)
{
    if (blocked)
        signal_mask_change(SIG_UNBLOCK, blocked);
    return result;
}

static signal_set before_exec(void)
{
    work_stack_call(lifecycle_before_exec);
    return block_hidden_signals();
}

static int exec_failed(signal_set blocked, int result)
{
    int saved_errno = errno;
    unblock(blocked, result);
    work_stack_call(lifecycle_after_exec);
    errno = saved_errno;
    return result;
}

int interpose_execve(__typeof__(execve) *next, const char *path, char *const arguments[],
                     char *const environment[])
{
    PRELOAD_ADAPT(environment, AT_FDCWD, .path = path);
    signal_set blocked = before_exec();
    int result = next(path, arguments, environment);
    return exec_failed(blocked, result);
}

EXPORT int execve(const char *path, char *const arguments[], char *const environment[])
{
    return interpose_execve(NEXT(execve), path, arguments, environment);
}

EXPORT int execvpe(const char *name, char *const arguments[], char *const environment[])
{
    PRELOAD_ADAPT(environment, AT_FDCWD, name, .is_searched = true);
    signal_set blocked = before_exec();
    return exec_failed(blocked, NEXT(execvpe)(name, arguments, environment));
}

EXPORT int fexecve(int file, char *const arguments[], char *const environment[])
{
    PRELOAD_ADAPT(environment, file, .path = "");
    signal_set blocked = before_exec();
    return exec_failed(blocked, NEXT(fexecve)(file, arguments, environment));
}

int interpose_execveat(__typeof__(execveat) *next, int directory, const char *path,
                       char *const arguments[], char *const environment[], int flags)
{
    PRELOAD_ADAPT(environment, directory, .path = path);
    signal_set blocked = before_exec();
    return exec_failed(blocked, next(directory, path, arguments, environment, flags));
}

EXPORT int execveat(int directory, const char *path, char *const arguments[],
                    char *const environment[], int flags)
{
    return interpose_execveat(NEXT(execveat), directory, path, arguments, environment, flags);
}

EXPORT int execv(const char *path, char *const arguments[])
{
    return execve(path, arguments, environ);
}

EXPORT int execvp(const char *name, char *const arguments[])
{
    return execvpe(name, arguments, environ);
}

static int exec_list(__typeof__(execve) *exec, const char *path, const char *first, va_list rest,
                     bool has_environment)
{
    va_list counter;
    va_copy(counter, rest);
    size_t count = 0;
    for (const char *each = first; each; each = va_arg(counter, const char *))
        count++;
    va_end(counter);

    char *arguments[count + 1];
    arguments[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        arguments[i] = va_arg(rest, char *);
    return exec(path, arguments, has_environment ? va_arg(rest, char *const *) : environ);
}

#define DEFINE_EXEC_LIST(name, exec, has_environment)                                              \
    EXPORT int name(const char *path, const char *first, ...)                                      \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        int result = exec_list(exec, path, first, rest, has_environment);                          \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

DEFINE_EXEC_LIST(execl, execve, false)
DEFINE_EXEC_LIST(execle, execve, true)
DEFINE_EXEC_LIST(execlp, execvpe, false)

#define DEFINE_SPAWN(name, is_searched)                                                            \
    int name(pid_t *child, const char *path, const posix_spawn_file_actions_t *actions,            \
             const posix_spawnattr_t *attributes, char *const arguments[],                         \
             char *const environment[])                                                            \
    {                                                                                              \
        PRELOAD_ADAPT(environment, AT_FDCWD, path, is_searched, actions != NULL);                  \
        signal_set blocked = block_hidden_signals();                                               \
        return unblock(blocked,                                                                    \
                       NEXT(name)(child, path, actions, attributes, arguments, environment));      \
    }

EXPORT DEFINE_SPAWN(posix_spawn, false);
EXPORT DEFINE_SPAWN(posix_spawnp, true);

#ifdef OLD_VERSION
/* These hand a script with no #! line to the shell. */
DEFINE_SPAWN(old_posix_spawn, false);
DEFINE_SPAWN(old_posix_spawnp, true);
#endif

EXPORT int system(const char *command)
{
    preload_adapt_for_shell();
    /* Without a hidden signal this is a tail call, and leaves no frame of ours in a long wait. */
    signal_set blocked = block_hidden_signals();
    return blocked ? unblock(blocked, NEXT(system)(command)) : NEXT(system)(command);
}

EXPORT FILE *popen(const char *command, const char *mode)
{
    preload_adapt_for_shell();
    signal_set blocked = block_hidden_signals();
    FILE *stream = NEXT(popen)(command, mode);
    unblock(blocked, 0);
    return stream;
}
