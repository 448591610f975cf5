/* The functions that we interpose, as the host would have found them without us. */
#pragma once

#include <dlfcn.h>
#include <fcntl.h>
#include <mqueue.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/gmon.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <ucontext.h>
#include <unistd.h>

/* glibc exports these without declaring them. */
int __sigaction(int number, const struct sigaction *action, struct sigaction *previous);
int capset(void *header, const void *capabilities);
sighandler_t bsd_signal(int number, sighandler_t handler);

/* What fstat was before glibc 2.33. */
#if __GLIBC_PREREQ(2, 33)
int __fxstat(int version, int file, struct stat *status);
int __fxstat64(int version, int file, struct stat64 *status);
#endif

/* glibc has these from 2.34 on, and the next from 2.28. Before that, next.c stands in. */
#if !__GLIBC_PREREQ(2, 34)
pid_t _Fork(void);
int close_range(unsigned first, unsigned last, int flags);
void closefrom(int first);
int execveat(int directory, const char *path, char *const arguments[], char *const environment[],
             int flags);
#endif
#if __GLIBC_PREREQ(2, 28)
#include <threads.h>
#else
int fcntl64(int file, int command, ...);
typedef pthread_t thrd_t;
typedef int (*thrd_start_t)(void *);
enum {
    thrd_success,
    thrd_error = 2
};
int thrd_create(thrd_t *handle, thrd_start_t routine, void *argument);
#endif

/* One name for each function that interpose/ defines. NEXT gives its default version; if glibc
 * has another that differs, see interpose/old_versions.c. */
#define INTERPOSED_FUNCTIONS(X)                                                                    \
    X(pthread_create)                                                                              \
    X(pthread_setname_np)                                                                          \
    X(thrd_create)                                                                                 \
    X(pthread_cancel)                                                                              \
    X(timer_create)                                                                                \
    X(mq_notify)                                                                                   \
    X(__sigaction)                                                                                 \
    X(__monstartup)                                                                                \
    X(monstartup)                                                                                  \
    X(ptrace)                                                                                      \
    X(profil)                                                                                      \
    X(bsd_signal)                                                                                  \
    X(ssignal)                                                                                     \
    X(sighold)                                                                                     \
    X(sigblock)                                                                                    \
    X(sigsetmask)                                                                                  \
    X(setcontext)                                                                                  \
    X(swapcontext)                                                                                 \
    X(system)                                                                                      \
    X(popen)                                                                                       \
    X(execveat)                                                                                    \
    X(sigaction)                                                                                   \
    X(signal)                                                                                      \
    X(sysv_signal)                                                                                 \
    X(__sysv_signal)                                                                               \
    X(sigset)                                                                                      \
    X(sigignore)                                                                                   \
    X(pthread_sigmask)                                                                             \
    X(sigprocmask)                                                                                 \
    X(sigaltstack)                                                                                 \
    X(sigwait)                                                                                     \
    X(sigwaitinfo)                                                                                 \
    X(sigtimedwait)                                                                                \
    X(close)                                                                                       \
    X(close_range)                                                                                 \
    X(closefrom)                                                                                   \
    X(setuid)                                                                                      \
    X(seteuid)                                                                                     \
    X(setreuid)                                                                                    \
    X(setresuid)                                                                                   \
    X(chroot)                                                                                      \
    X(setrlimit)                                                                                   \
    X(setrlimit64)                                                                                 \
    X(prlimit)                                                                                     \
    X(prlimit64)                                                                                   \
    X(fcntl)                                                                                       \
    X(fcntl64)                                                                                     \
    X(fstat)                                                                                       \
    X(fstat64)                                                                                     \
    X(__fxstat)                                                                                    \
    X(__fxstat64)                                                                                  \
    X(dup)                                                                                         \
    X(dup2)                                                                                        \
    X(dup3)                                                                                        \
    X(_Fork)                                                                                       \
    X(clone)                                                                                       \
    X(_exit)                                                                                       \
    X(_Exit)                                                                                       \
    X(execve)                                                                                      \
    X(execv)                                                                                       \
    X(execvp)                                                                                      \
    X(execvpe)                                                                                     \
    X(execl)                                                                                       \
    X(execle)                                                                                      \
    X(execlp)                                                                                      \
    X(fexecve)                                                                                     \
    X(posix_spawn)                                                                                 \
    X(posix_spawnp)                                                                                \
    X(unshare)                                                                                     \
    X(setns)                                                                                       \
    X(capset)                                                                                      \
    X(dlclose)                                                                                     \
    X(prctl)                                                                                       \
    X(syscall)

/* Those whose oldest version behaves differently. NEXT(old_NAME) gives that version, and old_NAME
 * is its wrapper; the old timer_create needs none. */
#ifdef __x86_64__
#define OLD_VERSION "GLIBC_2.2.5"
#define OLD_FUNCTIONS(X) X(posix_spawn) X(posix_spawnp) X(timer_create)
#else
#define OLD_FUNCTIONS(X)
#endif

#define X(name) __typeof__(name) old_##name;
OLD_FUNCTIONS(X)
#undef X

enum interposed_function {
#define X(name) INTERPOSED_##name,
    INTERPOSED_FUNCTIONS(X)
#undef X
#define X(name) INTERPOSED_old_##name,
    OLD_FUNCTIONS(X)
#undef X
        INTERPOSED_COUNT
};

/* NEXT(close)(file) calls the next definition. Signal-safe after next_init. */
#define NEXT(name) ((__typeof__(name) *)next_function(INTERPOSED_##name))
void *next_function(enum interposed_function function);

/* Looks them all up. It takes the loader's lock, and allocates nothing. */
void next_init(void);

/* The next definition of any function of glibc's, in its default version. */
void *next_lookup(const char *name);

/* Whether the loader finds all our definitions before libc's. It does not when we came in through
 * dlopen, or as a dependency of another library; and a program cannot export those with versions.
 */
bool next_is_behind_us(void);

/* We define and call obsolete functions, since hosts do. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

#define EXPORT __attribute__((visibility("default")))
