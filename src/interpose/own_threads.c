/* The calls that the library's own threads would get in the way of. */
#include "interpose/own_threads.h"

#include "base/libc/next.h"
#include "process/lifecycle.h"
#include "sample/wall/wall_clock.h"

EXPORT int unshare(int flags)
{
    lifecycle_before_losing_rights(SAME_USER);
    return WITHOUT_OWN_THREADS(NEXT(unshare)(flags));
}

EXPORT int setns(int file, int kind)
{
    lifecycle_before_losing_rights(SAME_USER);
    return WITHOUT_OWN_THREADS(NEXT(setns)(file, kind));
}

EXPORT int capset(void *header, const void *capabilities)
{
    lifecycle_before_losing_rights(SAME_USER);
    return WITHOUT_OWN_THREADS(NEXT(capset)(header, capabilities));
}

EXPORT int dlclose(void *library)
{
    if (!process_is_ours())
        return NEXT(dlclose)(library);
    wall_clock_begin_unload();
    int result = NEXT(dlclose)(library);
    wall_clock_end_unload();
    return result;
}
