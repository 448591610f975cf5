#include "signals/restart.h"

#include "base/hot.h"
#include "base/memory.h"
#include "signals/fallback_signal.h"
#include "signals/relay.h"

#include <linux/futex.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <termios.h>

enum {
    LEAVE_ALONE = 1, /* among results, which are 0 or below */
    RECEIVE_AT_ONCE = MSG_DONTWAIT | MSG_ERRQUEUE | MSG_OOB
};

/* The calls that sleep until a signal ends them. A row applies if argument number
 * `argument`, under `mask`, is `value`. */
static const struct sleeping_call {
    int number;
    enum {
        INPUT,
        OUTPUT,
        CHILD_BY_PID,
        CHILD_BY_KIND,
        FILE_LOCK,
        RECORD_LOCK,
        INPUT_AND_OUTPUT,
        INPUT_OR_OUTPUT,
        DESCRIPTOR, /* in a way that polling does not show */
        ANYTHING
    } awaits;
    bool has_length; /* as its third argument */
    int argument, mask, value;
    int output; /* for INPUT_AND_OUTPUT: which argument that descriptor is */
} SLEEPING_CALLS[] = {
    {SYS_read, INPUT, .has_length = true},
    {SYS_readv, INPUT, .has_length = true},
    {SYS_preadv2, INPUT, .has_length = true},
    {SYS_mq_timedreceive, .awaits = INPUT},
    {SYS_accept, .awaits = INPUT},
    {SYS_accept4, .awaits = INPUT},
    {SYS_recvfrom, INPUT, .has_length = true, .argument = 3, .mask = RECEIVE_AT_ONCE},
    {SYS_recvmsg, INPUT, .argument = 2, .mask = RECEIVE_AT_ONCE},
    {SYS_recvmmsg, INPUT, .has_length = true, .argument = 3, .mask = RECEIVE_AT_ONCE},
    {SYS_write, OUTPUT, .has_length = true},
    {SYS_writev, OUTPUT, .has_length = true},
    {SYS_pwritev2, OUTPUT, .has_length = true},
    {SYS_mq_timedsend, .awaits = OUTPUT},
    {SYS_sendfile, .awaits = OUTPUT},
    {SYS_splice, INPUT_AND_OUTPUT, .argument = 5, .mask = SPLICE_F_NONBLOCK, .output = 2},
    {SYS_tee, INPUT_AND_OUTPUT, .argument = 3, .mask = SPLICE_F_NONBLOCK, .output = 1},
    {SYS_vmsplice, INPUT_OR_OUTPUT, .argument = 3, .mask = SPLICE_F_NONBLOCK},
    {SYS_connect, .awaits = DESCRIPTOR},
    {SYS_ioctl, .awaits = DESCRIPTOR},
    {SYS_openat, ANYTHING, .argument = 2, .mask = O_NONBLOCK | O_DIRECTORY},
    {SYS_sendto, OUTPUT, .has_length = true, .argument = 3, .mask = MSG_DONTWAIT},
    {SYS_sendmsg, OUTPUT, .argument = 2, .mask = MSG_DONTWAIT},
    {SYS_sendmmsg, OUTPUT, .has_length = true, .argument = 3, .mask = MSG_DONTWAIT},
    {SYS_wait4, CHILD_BY_PID, .argument = 2, .mask = WNOHANG},
    {SYS_waitid, CHILD_BY_KIND, .argument = 3, .mask = WNOHANG},
    {SYS_flock, FILE_LOCK, .argument = 1, .mask = LOCK_NB},
    {SYS_fcntl, RECORD_LOCK, .argument = 1, .mask = ~0, .value = F_SETLKW},
    {SYS_fcntl, RECORD_LOCK, .argument = 1, .mask = ~0, .value = F_OFD_SETLKW},
    {SYS_futex, ANYTHING, .argument = 1, .mask = FUTEX_CMD_MASK, .value = FUTEX_WAIT},
    {SYS_futex, ANYTHING, .argument = 1, .mask = FUTEX_CMD_MASK, .value = FUTEX_WAIT_BITSET},
};

static const struct sleeping_call *find_sleeping_call(long number, const ucontext_t *context)
{
    for (size_t i = 0; i < ARRAY_SIZE(SLEEPING_CALLS); i++) {
        const struct sleeping_call *call = &SLEEPING_CALLS[i];
        if (call->number == number && (!call->has_length || system_call_argument(context, 2)) &&
            (system_call_argument(context, call->argument) & call->mask) == call->value)
            return call;
    }
    return NULL;
}

static bool is_system_call_instruction(uintptr_t address)
{
    return memory_ends_are_readable(address, SYSTEM_CALL_SIZE) &&
           memcmp((const void *)address, SYSTEM_CALL_CODE, SYSTEM_CALL_SIZE) == 0;
}

static bool is_polled_terminal(int file)
{
    struct termios modes = {0};
    return system_call(SYS_ioctl, file, TCGETS, &modes) == 0 && !(modes.c_lflag & ICANON) &&
           !modes.c_cc[VMIN] && !modes.c_cc[VTIME];
}

static bool is_blocking(int file)
{
    long flags = system_call(SYS_fcntl, file, F_GETFL);
    return flags >= 0 && !(flags & O_NONBLOCK);
}

static long await_descriptor(int file, short events)
{
    struct pollfd wait = {.fd = file, .events = events};
    struct timespec no_wait = {0};
    if (!is_blocking(file) || system_call(SYS_ppoll, &wait, 1, &no_wait) != 0)
        return LEAVE_ALONE;
    return events == POLLIN && is_polled_terminal(file) ? LEAVE_ALONE : -EINTR;
}

static long await_child(int kind, int id, int options)
{
    siginfo_t child = {0};
    /* The next kind is a descriptor, which may be non-blocking. */
    if (kind > P_PGID || system_call(SYS_waitid, kind, id, &child, options | WNOHANG | WNOWAIT))
        return LEAVE_ALONE;
    return child.si_pid ? LEAVE_ALONE : -EINTR;
}

/* Only trying a lock tells whether it is free, and then the host's call is done. */
static long await_lock(long tried)
{
    return tried == 0 ? 0 : tried == -EAGAIN ? -EINTR : LEAVE_ALONE;
}

static long result_without_sleep(const struct sleeping_call *call, const ucontext_t *context)
{
    int first = (int)system_call_argument(context, 0);
    int second = (int)system_call_argument(context, 1);
    long third = system_call_argument(context, 2);
    switch (call->awaits) {
    case INPUT:
        return await_descriptor(first, POLLIN);
    case OUTPUT:
        return await_descriptor(first, POLLOUT);
    case CHILD_BY_PID:
        return first > 0 ? await_child(P_PID, first, (int)third | WEXITED)
                         : await_child(first == -1 ? P_ALL : P_PGID, -first, (int)third | WEXITED);
    case CHILD_BY_KIND:
        return await_child(first, second, (int)system_call_argument(context, 3));
    case FILE_LOCK:
        return await_lock(system_call(SYS_flock, first, second | LOCK_NB));
    case RECORD_LOCK:
        return await_lock(
            system_call(SYS_fcntl, first, second == F_SETLKW ? F_SETLK : F_OFD_SETLK, third));
    case INPUT_AND_OUTPUT:
        return await_descriptor(first, POLLIN) != LEAVE_ALONE
                   ? -EINTR
                   : await_descriptor((int)system_call_argument(context, call->output), POLLOUT);
    case INPUT_OR_OUTPUT:
        return await_descriptor(first, POLLIN | POLLOUT);
    case DESCRIPTOR:
        return is_blocking(first) ? -EINTR : LEAVE_ALONE;
    case ANYTHING:
        return -EINTR;
    }
    return LEAVE_ALONE;
}

void restart_undo(ucontext_t *context)
{
    const struct sleeping_call *call = find_sleeping_call(system_call_ahead(context), context);
    if (!call || !is_system_call_instruction(system_call_address(context)))
        return;
    long result = result_without_sleep(call, context);
    if (result != LEAVE_ALONE)
        system_call_skip(context, result);
}

/* The calls that any handler ends, and that the kernel makes again if none runs. */
static const int RESUMED_CALLS[] = {
#ifdef SYS_poll
    SYS_poll,  SYS_select,        SYS_pause,
#endif
    SYS_ppoll, SYS_pselect6,      SYS_nanosleep, SYS_clock_nanosleep,
    SYS_futex, SYS_rt_sigsuspend, SYS_msgrcv,    SYS_msgsnd,
};

static bool is_resumed_call(long number)
{
    for (size_t i = 0; i < ARRAY_SIZE(RESUMED_CALLS); i++)
        if (RESUMED_CALLS[i] == number)
            return true;
    return false;
}

void restart_undo_for_late_signal(ucontext_t *context, int flags)
{
    long number = system_call_ahead(context);
    /* A futex goes by the flags, and a sleep for some length of time goes on by another call. */
    bool is_special = number == SYS_futex || number == SYS_nanosleep ||
                      (number == SYS_clock_nanosleep && !system_call_argument(context, 1));
    if (!is_special && is_resumed_call(number) &&
        is_system_call_instruction(system_call_address(context)))
        system_call_skip(context, -EINTR);
    else if (!(flags & SA_RESTART))
        restart_undo(context);
}

/* Any other may have run unnoticed. It asks the kernel, since sigaction may have been replaced
 * with a function that locks. */
static bool every_handler_is_ours(void)
{
    for (int number = 1; number <= LAST_SIGNAL; number++) {
        sighandler_t handler = kernel_action_of(number).handler;
        if (is_signal_handler(handler) && !is_relay(handler) &&
            (uintptr_t)handler != (uintptr_t)borrowed_entry &&
            !(GLIBC_SIGNALS & signal_bit(number)))
            return false;
    }
    return true;
}

RARE static void repeat_call(ucontext_t *context)
{
    uintptr_t end = system_call_address(context);
    if (!memory_ends_are_readable(end - SYSTEM_CALL_SEQUENCE_SIZE, SYSTEM_CALL_SEQUENCE_SIZE))
        return;
    long number = system_call_behind(context);
    if (is_resumed_call(number) && every_handler_is_ours())
        system_call_repeat(context, number);
}

void restart_note_handler(ucontext_t *context)
{
    if (system_call_has_just_failed(context, EINTR))
        system_call_forget(context);
}

HOT void restart_if_needlessly_interrupted(ucontext_t *context)
{
    /* The kernel was about to resume the call, but forgets how when a handler returns. */
    if (system_call_ahead(context) == SYS_restart_syscall &&
        is_system_call_instruction(system_call_address(context)))
        system_call_skip(context, -EINTR);
    if (system_call_has_just_failed(context, EINTR))
        repeat_call(context);
}
