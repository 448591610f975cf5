/* Shows the host its handlers and alternate stack as they would be without us. */
#include "signals/signals.h"
#include "base/libc/next.h"
#include "base/process.h"
#include "interpose/raw_calls.h"
#include "sample/cpu/cpu_clock.h"
#include "signals/fallback_signal.h"

#include <stdarg.h>

/* Not in the child of vfork, which has handlers of its own and no timer. */
static bool is_watching(void)
{
    return signals_borrowed() && process_is_ours();
}

static bool is_borrowed(int number)
{
    return number >= 1 && number <= LAST_SIGNAL && number != FALLBACK_SIGNAL &&
           signals_borrowed() & signal_bit(number) && process_is_ours();
}

EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *previous)
{
    return number != FALLBACK_SIGNAL && is_watching()
               ? signals_host_action(number, action, previous)
               : NEXT(sigaction)(number, action, previous);
}

EXPORT int __sigaction(int number, const struct sigaction *action, struct sigaction *previous)
{
    return sigaction(number, action, previous);
}

static sighandler_t set_handler(int number, sighandler_t handler, int flags)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags}, previous;
    signals_host_action(number, &action, &previous);
    return previous.sa_handler;
}

static sighandler_t adopt(int number, sighandler_t previous)
{
    return is_watching() && !is_borrowed(number) ? signals_adopt_handler(number, previous)
                                                 : previous;
}

EXPORT sighandler_t signal(int number, sighandler_t handler)
{
    return is_borrowed(number) && handler != SIG_ERR ? set_handler(number, handler, SA_RESTART)
                                                     : adopt(number, NEXT(signal)(number, handler));
}

EXPORT sighandler_t bsd_signal(int number, sighandler_t handler)
{
    return signal(number, handler);
}

EXPORT sighandler_t ssignal(int number, sighandler_t handler)
{
    return signal(number, handler);
}

/* What signal means in strict ISO C. */
EXPORT sighandler_t __sysv_signal(int number, sighandler_t handler)
{
    return is_borrowed(number) && handler != SIG_ERR
               ? set_handler(number, handler, SA_RESETHAND | SA_NODEFER)
               : adopt(number, NEXT(__sysv_signal)(number, handler));
}

EXPORT sighandler_t sysv_signal(int number, sighandler_t handler)
{
    return __sysv_signal(number, handler);
}

EXPORT int sigignore(int number)
{
    if (!is_borrowed(number))
        return NEXT(sigignore)(number);
    set_handler(number, SIG_IGN, 0);
    return 0;
}

EXPORT sighandler_t sigset(int number, sighandler_t handler)
{
    if (!is_borrowed(number) || handler == SIG_ERR)
        return adopt(number, NEXT(sigset)(number, handler));
    struct sigaction previous;
    signals_host_action(number, NULL, &previous);
    if (handler != SIG_HOLD)
        set_handler(number, handler, 0);
    sigset_t only = {0}, mask;
    signal_set_store(&only, signal_bit(number));
    pthread_sigmask(handler == SIG_HOLD ? SIG_BLOCK : SIG_UNBLOCK, &only, &mask);
    return signal_set_load(&mask) & signal_bit(number) ? SIG_HOLD : previous.sa_handler;
}

int interpose_sigaltstack(__typeof__(sigaltstack) *next, const stack_t *stack, stack_t *previous)
{
    if (!is_watching())
        return next(stack, previous);
    BLOCK_SIGNALS(saved);
    if (next(stack, previous) != 0)
        return -1;
    struct thread *thread = thread_current;
    signal_stack_after_host_call(stack && thread ? thread->signal_stack : NULL, previous);
    return 0;
}

EXPORT int sigaltstack(const stack_t *stack, stack_t *previous)
{
    return interpose_sigaltstack(NEXT(sigaltstack), stack, previous);
}

/* These take SIGPROF from inside glibc, where we cannot see it. gcc -pg calls the first. */
static void give_way(void)
{
    if (is_watching()) {
        BLOCK_SIGNALS(saved);
        signals_give_way();
    }
}

EXPORT void __monstartup(unsigned long first, unsigned long limit)
{
    give_way();
    NEXT(__monstartup)(first, limit);
}

EXPORT void monstartup(unsigned long first, unsigned long limit)
{
    __monstartup(first, limit);
}

EXPORT int profil(unsigned short *counts, size_t size, size_t offset, unsigned scale)
{
    give_way();
    return NEXT(profil)(counts, size, offset, scale);
}

/* glibc installs its handler for the fallback signal when it first cancels a thread. */
EXPORT int pthread_cancel(pthread_t handle)
{
    int error = NEXT(pthread_cancel)(handle);
    if (is_watching()) {
        BLOCK_SIGNALS(saved);
        signals_reclaim_fallback();
    }
    return error;
}

EXPORT long ptrace(enum __ptrace_request request, ...)
{
    va_list rest;
    va_start(rest, request);
    pid_t process = va_arg(rest, pid_t);
    void *address = va_arg(rest, void *), *data = va_arg(rest, void *);
    va_end(rest);
    if (request != PTRACE_TRACEME || !is_watching())
        return NEXT(ptrace)(request, process, address, data);
    BLOCK_SIGNALS(saved);
    long result = NEXT(ptrace)(request, process, address, data);
    if (result == 0)
        cpu_clock_stop_signalling();
    return result;
}
