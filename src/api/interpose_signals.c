/* Shows the host its handlers, masks and alternate stack as they would be without us. */
#include "base/next.h"
#include "base/process.h"
#include "sample/cpu_tick.h"
#include "sample/hidden_mask.h"
#include "sample/signal_stack.h"
#include "sample/signals.h"

#include <errno.h>

/* Not in the child of vfork, which has handlers of its own and no timer. */
static bool is_watching(void)
{
    return signals_borrowed() && process_is_ours();
}

static bool is_borrowed(int number)
{
    return number >= 1 && number <= LAST_SIGNAL && signals_borrowed() & signal_bit(number) &&
           process_is_ours();
}

EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *previous)
{
    return is_watching() ? signals_host_action(number, action, previous)
                         : NEXT(sigaction)(number, action, previous);
}

static sighandler_t set_handler(int number, sighandler_t handler, int flags)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags}, previous;
    signals_host_action(number, &action, &previous);
    return previous.sa_handler;
}

EXPORT sighandler_t signal(int number, sighandler_t handler)
{
    return is_borrowed(number) && handler != SIG_ERR ? set_handler(number, handler, SA_RESTART)
                                                     : NEXT(signal)(number, handler);
}

/* What signal means in strict ISO C. */
EXPORT sighandler_t __sysv_signal(int number, sighandler_t handler)
{
    return is_borrowed(number) && handler != SIG_ERR
               ? set_handler(number, handler, SA_RESETHAND | SA_NODEFER)
               : NEXT(__sysv_signal)(number, handler);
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
        return NEXT(sigset)(number, handler);
    struct sigaction previous;
    signals_host_action(number, NULL, &previous);
    if (handler != SIG_HOLD)
        set_handler(number, handler, 0);
    sigset_t only = {0}, mask;
    signal_set_store(&only, signal_bit(number));
    pthread_sigmask(handler == SIG_HOLD ? SIG_BLOCK : SIG_UNBLOCK, &only, &mask);
    return signal_set_load(&mask) & signal_bit(number) ? SIG_HOLD : previous.sa_handler;
}

EXPORT int pthread_sigmask(int how, const sigset_t *set, sigset_t *previous)
{
    return signals_borrowed() ? hidden_mask_change(how, set, previous, signals_needed())
                              : NEXT(pthread_sigmask)(how, set, previous);
}

EXPORT int sigprocmask(int how, const sigset_t *set, sigset_t *previous)
{
    if (!signals_borrowed())
        return NEXT(sigprocmask)(how, set, previous);
    int error = pthread_sigmask(how, set, previous);
    if (error)
        errno = error;
    return error ? -1 : 0;
}

EXPORT int sigaltstack(const stack_t *stack, stack_t *previous)
{
    if (!is_watching())
        return NEXT(sigaltstack)(stack, previous);
    BLOCK_SIGNALS(saved);
    return signal_stack_host_change(thread_current, stack, previous);
}

/* A sample can be pending where the mask was set behind our back. The host must not get it. */
EXPORT int sigtimedwait(const sigset_t *set, siginfo_t *details, const struct timespec *timeout)
{
    if (!signals_borrowed())
        return NEXT(sigtimedwait)(set, details, timeout);
    siginfo_t received;
    int number;
    do
        number = NEXT(sigtimedwait)(set, &received, timeout);
    while (number > 0 && cpu_tick_is_sample(&received));
    if (number > 0 && details)
        *details = received;
    return number;
}

EXPORT int sigwaitinfo(const sigset_t *set, siginfo_t *details)
{
    return sigtimedwait(set, details, NULL);
}

EXPORT int sigwait(const sigset_t *set, int *number)
{
    if (!signals_borrowed())
        return NEXT(sigwait)(set, number);
    int received;
    do
        received = sigtimedwait(set, NULL, NULL);
    while (received < 0 && errno == EINTR);
    if (received < 0)
        return errno;
    *number = received;
    return 0;
}
