/* What programs do through syscall() and prctl() that would otherwise go unseen. */
#include "api/lifecycle.h"
#include "api/sandbox.h"
#include "base/next.h"
#include "sample/signals.h"

#include <linux/seccomp.h>
#include <stdarg.h>

enum {
    MOST_ARGUMENTS = 6
};

/* The kernel's struct sigaction. */
struct raw_action {
    sighandler_t handler;
    unsigned long flags;
    void (*restorer)(void);
    signal_set mask;
};

static long raw_sigaction(int number, const struct raw_action *raw, struct raw_action *raw_previous)
{
    struct sigaction action = {0}, previous;
    if (raw) {
        action = (struct sigaction){.sa_handler = raw->handler, .sa_flags = raw->flags};
        signal_set_store(&action.sa_mask, raw->mask);
    }
    if (sigaction(number, raw ? &action : NULL, &previous) != 0)
        return -1;
    if (raw_previous)
        *raw_previous =
            (struct raw_action){previous.sa_handler, (unsigned)previous.sa_flags,
                                previous.sa_restorer, signal_set_load(&previous.sa_mask)};
    return 0;
}

static bool is_borrowed(long number)
{
    return number >= 1 && number <= LAST_SIGNAL && signals_borrowed() & signal_bit(number);
}

static void before_prctl(long option, long mode, long filter)
{
    if (option == PR_SET_SECCOMP && (mode == SECCOMP_MODE_STRICT || mode == SECCOMP_MODE_FILTER))
        sandbox_expect(mode == SECCOMP_MODE_STRICT, (const void *)filter);
}

static bool is_followed_fork(long number, const long *arguments)
{
#ifdef SYS_fork
    if (number == SYS_fork)
        return lifecycle_follows_clone(0);
#endif
    return number == SYS_clone && !arguments[1] && lifecycle_follows_clone(arguments[0]);
}

EXPORT long syscall(long number, ...)
{
    long arguments[MOST_ARGUMENTS];
    va_list rest;
    va_start(rest, number);
    for (int i = 0; i < MOST_ARGUMENTS; i++)
        arguments[i] = va_arg(rest, long);
    va_end(rest);

    if (number == SYS_rt_sigaction && is_borrowed((int)arguments[0]))
        return raw_sigaction(arguments[0], (const void *)arguments[1], (void *)arguments[2]);
    if (number == SYS_close_range)
        return close_range(arguments[0], arguments[1], arguments[2]);
    if (number == SYS_unshare)
        return unshare(arguments[0]);
    if (number == SYS_setns)
        return setns(arguments[0], arguments[1]);
    if (number == SYS_exit_group)
        lifecycle_finish();
    if (number == SYS_prctl)
        before_prctl((int)arguments[0], arguments[1], arguments[2]);
    if (number == SYS_seccomp && (unsigned)arguments[0] <= SECCOMP_SET_MODE_FILTER &&
        ((unsigned)arguments[0] == SECCOMP_SET_MODE_FILTER || !(unsigned)arguments[1]))
        sandbox_expect((unsigned)arguments[0] == SECCOMP_SET_MODE_STRICT,
                       (const void *)arguments[2]);

    bool is_followed = is_followed_fork(number, arguments);
    long result = NEXT(syscall)(number, arguments[0], arguments[1], arguments[2], arguments[3],
                                arguments[4], arguments[5]);
    if (is_followed && result == 0)
        lifecycle_after_fork();
    return result;
}

EXPORT int prctl(int option, ...)
{
    va_list rest;
    va_start(rest, option);
    long second = va_arg(rest, long), third = va_arg(rest, long);
    long fourth = va_arg(rest, long), fifth = va_arg(rest, long);
    va_end(rest);
    before_prctl(option, second, third);
    return NEXT(prctl)(option, second, third, fourth, fifth);
}
