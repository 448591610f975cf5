/* What programs do through syscall() and prctl() that would otherwise go unseen. */
#include "base/descriptor.h"
#include "base/libc/next.h"
#include "base/memory.h"
#include "base/process.h"
#include "interpose/masks.h"
#include "interpose/own_threads.h"
#include "interpose/raw_calls.h"
#include "process/lifecycle.h"
#include "process/seccomp.h"
#include "sample/cpu/cpu_clock.h"
#include "sample/sampler.h"
#include "sample/work_stack.h"
#include "signals/fallback_signal.h"
#include "signals/signals.h"

#include <linux/sched.h>
#include <linux/seccomp.h>
#include <stdarg.h>

/* syscall with every argument spelled out, which lets ours end in a jump to it. */
typedef long call_function(long number, long a, long b, long c, long d, long e, long f);
#define CALL_PARAMETERS long number, long a, long b, long c, long d, long e, long f
#define CALL_ARGUMENTS number, a, b, c, d, e, f

static long pass_on(CALL_PARAMETERS)
{
    return ((call_function *)next_function(INTERPOSED_syscall))(CALL_ARGUMENTS);
}

static int raw_close_range(unsigned first, unsigned last, int flags)
{
    return NEXT(syscall)(SYS_close_range, first, last, flags);
}

static int raw_execve(const char *path, char *const arguments[], char *const environment[])
{
    return NEXT(syscall)(SYS_execve, path, arguments, environment);
}

static int raw_execveat(int directory, const char *path, char *const arguments[],
                        char *const environment[], int flags)
{
    return NEXT(syscall)(SYS_execveat, directory, path, arguments, environment, flags);
}

static int raw_sigaltstack(const stack_t *stack, stack_t *previous)
{
    return NEXT(syscall)(SYS_sigaltstack, stack, previous);
}

/* Returns whether the library's threads must step aside for the call. */
static bool expect_prctl(int option, long second, long third)
{
    if (option == PR_SET_SECCOMP && second == SECCOMP_MODE_STRICT)
        sandbox_expect_strict();
    if (option == PR_SET_SECCOMP && second == SECCOMP_MODE_FILTER)
        sandbox_expect_filter((const void *)third, false);
    /* A sample's own calls could be turned into SIGSYS, which it has blocked. */
    if (option == PR_SET_SYSCALL_USER_DISPATCH && second && signals_borrowed() &&
        process_is_ours()) {
        BLOCK_SIGNALS(saved);
        cpu_clock_stop_signalling();
    }
    return option == PR_SET_KEEPCAPS || option == PR_SET_SECUREBITS;
}

static long call_prctl(CALL_PARAMETERS)
{
    (void)number, (void)f;
    return NEXT(prctl)(a, b, c, d, e);
}

static long wrap_prctl(call_function *next, CALL_PARAMETERS)
{
    long outcome =
        expect_prctl(a, b, c) ? WITHOUT_OWN_THREADS(next(CALL_ARGUMENTS)) : next(CALL_ARGUMENTS);
    if ((int)a == PR_SET_NAME)
        sampler_note_rename();
    return outcome;
}

static long raw_sigaction(CALL_PARAMETERS)
{
    int signal_number = a;
    if (signal_number < 1 || signal_number > LAST_SIGNAL ||
        !(signals_borrowed() & signal_bit(signal_number)) || d != sizeof(signal_set) ||
        !process_is_ours() || (b && !memory_is_readable(b)) || (c && !memory_is_readable(c)))
        return pass_on(CALL_ARGUMENTS);
    struct sigaction action = b ? action_from_kernel((const void *)b) : (struct sigaction){0};
    struct sigaction previous;
    signals_host_action(signal_number, b ? &action : NULL, &previous);
    if (c)
        *(struct kernel_action *)c = action_to_kernel(&previous);
    return 0;
}

/* The mask is set as asked: such a caller may be about to do what no handler survives. */
static long raw_sigprocmask(CALL_PARAMETERS)
{
    if (signals_needed() && ((int)a == SIG_BLOCK || (int)a == SIG_SETMASK) && memory_is_readable(b))
        interpose_expect_blocked(signal_set_load((const sigset_t *)b));
    return pass_on(CALL_ARGUMENTS);
}

static long raw_seccomp(CALL_PARAMETERS)
{
    if ((unsigned)a == SECCOMP_SET_MODE_STRICT && !(unsigned)b)
        sandbox_expect_strict();
    if ((unsigned)a == SECCOMP_SET_MODE_FILTER)
        sandbox_expect_filter((const void *)c, b & SECCOMP_FILTER_FLAG_TSYNC);
    return pass_on(CALL_ARGUMENTS);
}

static bool is_followed_fork(long number, long first, long second)
{
    if (number == SYS_clone)
        return !second && lifecycle_follows_clone(first);
    if (number != SYS_clone3)
        return lifecycle_follows_clone(0);
    /* The start of the kernel's struct clone_args, which older headers lack. */
    const struct {
        uint64_t flags, pidfd, child_id, parent_id, exit_signal, stack;
    } *request = (const void *)first;
    return process_is_ours() && memory_is_readable(first) && !request->stack &&
           lifecycle_follows_clone(request->flags) && !(request->flags & CLONE_CLEAR_SIGHAND);
}

static long raw_fork(CALL_PARAMETERS)
{
    bool is_followed = is_followed_fork(number, a, b);
    long result = pass_on(CALL_ARGUMENTS);
    if (is_followed && result == 0)
        work_stack_call_in_child(lifecycle_after_clone);
    return result;
}

static long raw_close(CALL_PARAMETERS)
{
    /* Not through close, which is a cancellation point. */
    return descriptors_find(a, a) >= 0 && process_is_ours() ? 0 : pass_on(CALL_ARGUMENTS);
}

/* Libraries wait and lock through syscall, so most calls must leave no frame of ours. */
call_function interposed_syscall __asm__("syscall");
EXPORT long interposed_syscall(CALL_PARAMETERS)
{
    switch (process_is_claimed() ? number : -1) {
    case SYS_rt_sigaction:
        return raw_sigaction(CALL_ARGUMENTS);
    case SYS_rt_sigprocmask:
        return raw_sigprocmask(CALL_ARGUMENTS);
    case SYS_seccomp:
        return raw_seccomp(CALL_ARGUMENTS);
    case SYS_close:
        return raw_close(CALL_ARGUMENTS);
#ifdef SYS_fork
    case SYS_fork:
#endif
    case SYS_clone:
    case SYS_clone3:
        return raw_fork(CALL_ARGUMENTS);
#ifdef SYS_dup2
    case SYS_dup2:
#endif
    case SYS_dup3:
        return interpose_expect_dup(a, b) ? pass_on(CALL_ARGUMENTS) : -1;
    case SYS_close_range:
        return interpose_close_range(raw_close_range, a, b, c);
    case SYS_execve:
        return interpose_execve(raw_execve, (const char *)a, (char *const *)b, (char *const *)c);
    case SYS_execveat:
        return interpose_execveat(raw_execveat, a, (const char *)b, (char *const *)c,
                                  (char *const *)d, e);
    case SYS_prctl:
        return wrap_prctl(pass_on, CALL_ARGUMENTS);
    case SYS_sigaltstack:
        return interpose_sigaltstack(raw_sigaltstack, (const stack_t *)a, (stack_t *)b);
    case SYS_capset:
    case SYS_setns:
    case SYS_unshare:
        lifecycle_before_losing_rights(SAME_USER);
        return WITHOUT_OWN_THREADS(pass_on(CALL_ARGUMENTS));
    case SYS_setresuid:
    case SYS_setreuid:
    case SYS_setuid:
        lifecycle_before_losing_rights(number == SYS_setuid ? a : b);
        return WITHOUT_OWN_THREADS(pass_on(CALL_ARGUMENTS));
    case SYS_setgid:
    case SYS_setgroups:
    case SYS_setregid:
    case SYS_setresgid:
        return WITHOUT_OWN_THREADS(pass_on(CALL_ARGUMENTS));
    case SYS_chroot:
    case SYS_landlock_restrict_self:
    case SYS_pivot_root:
        lifecycle_before_losing_rights(SAME_USER);
        break;
    case SYS_exit_group:
        work_stack_call(lifecycle_finish);
        break;
    }
    return pass_on(CALL_ARGUMENTS);
}

EXPORT int prctl(int option, ...)
{
    va_list rest;
    va_start(rest, option);
    long second = va_arg(rest, long), third = va_arg(rest, long);
    long fourth = va_arg(rest, long), fifth = va_arg(rest, long);
    va_end(rest);
    return wrap_prctl(call_prctl, SYS_prctl, option, second, third, fourth, fifth, 0);
}
