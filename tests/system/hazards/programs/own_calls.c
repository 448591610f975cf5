/* As a library, it has the stand-ins that projects write for old glibcs. As a program, it calls
 * them.
 */
#include <fcntl.h>
#include <linux/prctl.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

int capset(void *header, const void *capabilities);
int prctl(int option, long second);

#ifdef AS_LIBRARY

int capset(void *header, const void *capabilities)
{
    return (int)syscall(SYS_capset, header, capabilities);
}

int setns(int file, int kind)
{
    return (int)syscall(SYS_setns, file, kind);
}

int unshare(int flags)
{
    return (int)syscall(SYS_unshare, flags);
}

int dup3(int old, int new, int flags)
{
    return (int)syscall(SYS_dup3, old, new, flags);
}

int dup2(int old, int new)
{
#ifdef SYS_dup2
    return (int)syscall(SYS_dup2, old, new);
#else
    return (int)syscall(SYS_dup3, old, new, 0);
#endif
}

int sigaltstack(const stack_t *stack, stack_t *previous)
{
    return (int)syscall(SYS_sigaltstack, stack, previous);
}

int prctl(int option, long second)
{
    return (int)syscall(SYS_prctl, option, second, 0, 0, 0);
}

int execve(const char *path, char *const arguments[], char *const environment[])
{
    return (int)syscall(SYS_execve, path, arguments, environment);
}

int close_range(unsigned first, unsigned last, int flags)
{
    return (int)syscall(SYS_close_range, first, last, flags);
}

int execveat(int folder, const char *path, char *const arguments[], char *const environment[],
             int flags)
{
    return (int)syscall(SYS_execveat, folder, path, arguments, environment, flags);
}

#else

int main(void)
{
    if (capset(NULL, NULL) != -1 || setns(-1, 0) != -1 || unshare(-1) != -1 || dup3(1, 7, 0) != 7)
        return 1;
    stack_t stack;
    if (dup2(1, 8) != 8 || sigaltstack(NULL, &stack) != 0 || stack.ss_flags != SS_DISABLE ||
        prctl(PR_SET_NAME, (long)"renamed") != 0 ||
        execve("/", (char *[]){"", NULL}, environ) != -1)
        return 2;
    close_range(3, ~0U, 0);
    return execveat(AT_FDCWD, "/bin/echo", (char *[]){"echo", "done", NULL}, environ, 0);
}

#endif
