/* The functions that we interpose, as the host would have found them without us. */
#pragma once

#include <dlfcn.h>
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
#include <threads.h>
#include <ucontext.h>
#include <unistd.h>

/* glibc exports these without declaring them. */
int __sigaction(int number, const struct sigaction *action, struct sigaction *previous);
int capset(void *header, const void *capabilities);
sighandler_t bsd_signal(int number, sighandler_t handler);

/* One name for each function that api/interpose_*.c defines. */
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

enum interposed_function {
#define X(name) INTERPOSED_##name,
    INTERPOSED_FUNCTIONS(X)
#undef X
    INTERPOSED_COUNT
};

/* NEXT(close)(file) calls the next definition. Signal-safe after next_init. */
#define NEXT(name) ((__typeof__(name) *)next_function(INTERPOSED_##name))
void *next_function(enum interposed_function function);

/* Looks them all up. It takes the loader's lock. */
void next_init(void);

/* Looks up the next definition of any function of libc's. It takes the loader's lock. */
void *next_lookup(const char *name);

/* Whether the loader finds our definitions before libc's. It does not when we came in through
 * dlopen, or as a dependency of another library. It takes the loader's lock. */
bool next_is_behind_us(void);

/* We define and call obsolete functions, since hosts do. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

#define EXPORT __attribute__((visibility("default")))
