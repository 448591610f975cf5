/* As a library, it has the stand-ins that projects write for old glibcs. As a program, it calls
 * them.
 */
#include <fcntl.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

int capset(void *header, const void *capabilities);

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
    close_range(3, ~0U, 0);
    return execveat(AT_FDCWD, "/bin/echo", (char *[]){"echo", "done", NULL}, environ, 0);
}

#endif
