#include "sample/restart.h"

#include "base/hot.h"
#include "base/memory.h"
#include "base/next.h"
#include "base/signal_set.h"

#include <linux/futex.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

/* The calls that SA_RESTART governs. One can sleep only if its argument number `argument`, under
 * `mask`, is `value`; and, given `events`, if its first is a descriptor not ready for those. */
static const struct sleeping_call {
    short number, events;
    int argument, mask, value;
} SLEEPING_CALLS[] = {
    {SYS_read, .events = POLLIN},
    {SYS_readv, .events = POLLIN},
    {SYS_accept, .events = POLLIN},
    {SYS_accept4, .events = POLLIN},
    {SYS_mq_timedreceive, .events = POLLIN},
    {SYS_recvfrom, .events = POLLIN, .argument = 3, .mask = MSG_DONTWAIT},
    {SYS_recvmsg, .events = POLLIN, .argument = 2, .mask = MSG_DONTWAIT},
    {SYS_recvmmsg, .events = POLLIN, .argument = 3, .mask = MSG_DONTWAIT},
    {SYS_write, .events = POLLOUT},
    {SYS_writev, .events = POLLOUT},
    {SYS_sendfile, .events = POLLOUT},
    {SYS_connect, .events = POLLOUT},
    {SYS_mq_timedsend, .events = POLLOUT},
    {SYS_sendto, .events = POLLOUT, .argument = 3, .mask = MSG_DONTWAIT},
    {SYS_sendmsg, .events = POLLOUT, .argument = 2, .mask = MSG_DONTWAIT},
    {SYS_sendmmsg, .events = POLLOUT, .argument = 3, .mask = MSG_DONTWAIT},
    {SYS_wait4, .argument = 2, .mask = WNOHANG},
    {SYS_waitid, .argument = 3, .mask = WNOHANG},
    {SYS_flock, .argument = 1, .mask = LOCK_NB | LOCK_UN},
    {SYS_fcntl, .argument = 1, .mask = ~0, .value = F_SETLKW},
    {SYS_fcntl, .argument = 1, .mask = ~0, .value = F_OFD_SETLKW},
    {SYS_futex, .argument = 1, .mask = FUTEX_CMD_MASK, .value = FUTEX_WAIT},
    {SYS_futex, .argument = 1, .mask = FUTEX_CMD_MASK, .value = FUTEX_WAIT_BITSET},
    {SYS_openat, .argument = 2, .mask = O_NONBLOCK | O_RDWR | O_PATH},
};

static const struct sleeping_call *find_sleeping_call(long number, const ucontext_t *context)
{
    for (size_t i = 0; i < ARRAY_SIZE(SLEEPING_CALLS); i++) {
        const struct sleeping_call *call = &SLEEPING_CALLS[i];
        if (call->number == number &&
            (system_call_argument(context, call->argument) & call->mask) == call->value)
            return call;
    }
    return NULL;
}

static bool interrupting_handler_is_due(const ucontext_t *context)
{
    signal_set due = 0;
    system_call(SYS_rt_sigpending, &due, sizeof due);
    due &= ~(signal_set_load(&context->uc_sigmask) | GLIBC_SIGNALS);
    for (; due; due &= due - 1) {
        struct sigaction action;
        if (NEXT(sigaction)(__builtin_ctzll(due) + 1, NULL, &action) == 0 &&
            action_is_handler(&action) && !(action.sa_flags & SA_RESTART))
            return true;
    }
    return false;
}

static bool is_system_call_instruction(uintptr_t address)
{
    const size_t size = sizeof SYSTEM_CALL_CODE - 1;
    return memory_is_readable(address) && memory_is_readable(address + size - 1) &&
           memcmp((const void *)address, SYSTEM_CALL_CODE, size) == 0;
}

static bool descriptor_would_sleep(int file, short events)
{
    long flags = system_call(SYS_fcntl, file, F_GETFL);
    struct pollfd wait = {.fd = file, .events = events};
    struct timespec no_wait = {0};
    return flags >= 0 && !(flags & O_NONBLOCK) && system_call(SYS_ppoll, &wait, 1, &no_wait) == 0;
}

static bool is_fifo(long directory, long path)
{
    struct stat status = {0};
    return system_call(SYS_newfstatat, directory, path, &status, 0) == 0 &&
           S_ISFIFO(status.st_mode);
}

static bool would_sleep(const struct sleeping_call *call, const ucontext_t *context)
{
    long first = system_call_argument(context, 0);
    if (call->number == SYS_openat)
        return is_fifo(first, system_call_argument(context, 1));
    return !call->events || descriptor_would_sleep(first, call->events);
}

RARE static void examine_call(long number, ucontext_t *context)
{
    const struct sleeping_call *call = find_sleeping_call(number, context);
    if (call && interrupting_handler_is_due(context) &&
        is_system_call_instruction(system_call_address(context)) && would_sleep(call, context))
        system_call_skip(context, -EINTR);
}

HOT void restart_undo_if_interrupted(ucontext_t *context)
{
    long number = system_call_ahead(context);
    if (number >= 0 && number < SYSTEM_CALL_LIMIT)
        examine_call(number, context);
}
