/* The library's constructor: starts what the environment asks for. */
#include "attach/session.h"
#include "base/libc/next.h"
#include "base/title.h"
#include "endpoint/service.h"
#include "interpose/preload.h"
#include "process/lifecycle.h"
#include "profiler/children/follower.h"
#include "profiler/main_heap.h"
#include "profiler/main_time.h"
#include "profiler/time_source.h"

#include <dlfcn.h>
#include <errno.h>

EXPORT const char nprof_is_loaded = 1;

/* A program linked with one of our two libraries may have the other preloaded. */
static bool is_second_copy(void)
{
    static const char OURS = 0;
    Dl_info first, ours;
    void *symbol = dlsym(RTLD_DEFAULT, "nprof_is_loaded");
    if (!symbol)
        dlerror();
    return symbol && dladdr(symbol, &first) && dladdr(&OURS, &ours) &&
           first.dli_fbase != ours.dli_fbase;
}

__attribute__((constructor)) static void load(int count, char **arguments)
{
    int saved_errno = errno;
    lifecycle_init(count, arguments);
    title_init(count, arguments);
    if (attach_has_loaded_us()) {
        /* The settings in its environment were not meant for us. */
        lifecycle_finish_at_exit();
    } else if (!is_second_copy()) {
        lifecycle_finish_at_exit();
        main_time_load();
        main_heap_load();
        service_load();
        follower_load();
        if (profiler_any_is_running())
            preload_make_absolute();
        time_source_record_startup();
    }
    errno = saved_errno;
}
