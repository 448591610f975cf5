/* Keeps our descriptors open when the host closes all that it does not know, as daemons do. By then
 * it may have lost the right to open our files again. To a host that asks, they are closed. */
#include "base/descriptor.h"
#include "base/libc/next.h"
#include "base/process.h"
#include "base/signal_set.h"
#include "interpose/raw_calls.h"
#include "sample/own_thread.h"

#include <limits.h>
#include <stdarg.h>

static int lowest_of_ours(unsigned first, unsigned last)
{
    int number = descriptors_find(first, last);
    return number >= 0 && process_is_ours() ? number : -1;
}

/* It succeeds, since the host may have seen the descriptor in /proc/self/fd. */
EXPORT int close(int file)
{
    return file >= 0 && lowest_of_ours(file, file) >= 0 ? 0 : NEXT(close)(file);
}

int interpose_close_range(__typeof__(close_range) *next, unsigned first, unsigned last, int flags)
{
    for (int ours; (ours = lowest_of_ours(first, last)) >= 0; first = ours + 1) {
        if ((unsigned)ours > first && next(first, ours - 1, flags) != 0)
            return -1;
        if ((unsigned)ours == last)
            return 0;
    }
    return next(first, last, flags);
}

EXPORT int close_range(unsigned first, unsigned last, int flags)
{
    return interpose_close_range(NEXT(close_range), first, last, flags);
}

EXPORT void closefrom(int first)
{
    first = first < 0 ? 0 : first;
    for (int ours; (ours = lowest_of_ours(first, INT_MAX)) >= 0; first = ours + 1)
        if (system_call(SYS_close_range, first, ours - 1, 0) != 0)
            for (int file = first; file < ours; file++)
                file_close(file);
    NEXT(closefrom)(first);
}

/* Sets errno if so. The endpoint's libraries, in a thread of ours, see what is there. */
static bool is_hidden(int file)
{
    if (file < 0 || lowest_of_ours(file, file) < 0 || own_thread_is_calling())
        return false;
    errno = EBADF;
    return true;
}

/* opendir takes the lowest free number, so the search ends at the first that is closed. */
static bool host_is_listing_descriptors(void)
{
    struct stat list, status;
    if (!path_status("/proc/self/fd", &list))
        return false;
    long flags;
    for (int file = 0; (flags = system_call(SYS_fcntl, file, F_GETFL)) >= 0; file++)
        if (flags & O_DIRECTORY && file_status(file, &status) &&
            file_is(&status, file_identity_of(&list)))
            return true;
    return false;
}

/* For a call that changes nothing. A host may expect all that /proc/self/fd lists to be open: if
 * one is not, Java 26 tries every number up to the limit, for each program that it starts. */
static bool is_hidden_from_query(int file)
{
    return lowest_of_ours(file, file) >= 0 && !host_is_listing_descriptors() && is_hidden(file);
}

bool interpose_expect_dup(int file, int number)
{
    if (is_hidden(file))
        return false;
    if (number >= 0 && lowest_of_ours(number, number) >= 0) {
        BLOCK_SIGNALS(saved);
        descriptors_vacate(number);
    }
    return true;
}

EXPORT int dup(int file)
{
    return is_hidden(file) ? -1 : NEXT(dup)(file);
}

EXPORT int dup2(int file, int number)
{
    return interpose_expect_dup(file, number) ? NEXT(dup2)(file, number) : -1;
}

EXPORT int dup3(int file, int number, int flags)
{
    return interpose_expect_dup(file, number) ? NEXT(dup3)(file, number, flags) : -1;
}

/* Marking it close-on-exec succeeds, for the same reason as close. */
#define DEFINE_FCNTL(name)                                                                         \
    EXPORT int name(int file, int command, ...)                                                    \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, command);                                                                   \
        long argument = va_arg(rest, long);                                                        \
        va_end(rest);                                                                              \
        if (command == F_GETFD ? is_hidden_from_query(file) : is_hidden(file))                     \
            return command == F_SETFD && argument & FD_CLOEXEC ? 0 : -1;                           \
        return NEXT(name)(file, command, argument);                                                \
    }

DEFINE_FCNTL(fcntl)
DEFINE_FCNTL(fcntl64)

EXPORT int fstat(int file, struct stat *status)
{
    return is_hidden_from_query(file) ? -1 : NEXT(fstat)(file, status);
}

EXPORT int fstat64(int file, struct stat64 *status)
{
    return is_hidden_from_query(file) ? -1 : NEXT(fstat64)(file, status);
}

EXPORT int __fxstat(int version, int file, struct stat *status)
{
    return is_hidden_from_query(file) ? -1 : NEXT(__fxstat)(version, file, status);
}

EXPORT int __fxstat64(int version, int file, struct stat64 *status)
{
    return is_hidden_from_query(file) ? -1 : NEXT(__fxstat64)(version, file, status);
}
