/* The calls that the library's own threads would get in the way of. */
#include "base/next.h"
#include "base/process.h"
#include "sample/own_thread.h"
#include "sample/wall_clock.h"

/* The kernel lets only a process with one thread enter some namespaces. */
#define WITHOUT_OWN_THREADS(call)                                                                  \
    ({                                                                                             \
        bool is_ours = process_is_ours();                                                          \
        if (is_ours)                                                                               \
            own_threads_pause();                                                                   \
        int result = (call);                                                                       \
        if (is_ours)                                                                               \
            own_threads_resume();                                                                  \
        result;                                                                                    \
    })

EXPORT int unshare(int flags)
{
    return WITHOUT_OWN_THREADS(NEXT(unshare)(flags));
}

EXPORT int setns(int file, int kind)
{
    return WITHOUT_OWN_THREADS(NEXT(setns)(file, kind));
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
