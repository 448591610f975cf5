/* The functions of <gperftools/profiler.h>. */
#include "base/libc/next.h"
#include "base/process.h"
#include "profiler/main_time.h"
#include "sample/thread_life.h"
#include "signals/signals.h"

#include <errno.h>
#include <gperftools/profiler.h>

EXPORT int ProfilerStartWithOptions(const char *path, const struct ProfilerOptions *given)
{
    struct profiler_options options = profiler_options_read();
    options.path = path;
    if (given) {
        options.filter.function = given->filter_in_thread;
        options.filter.argument = given->filter_in_thread_arg;
    }
    int error = path && path[0] ? profiler_start(&main_time_profiler, &options, NULL) : ENOENT;
    if (error)
        errno = error;
    return !error;
}

EXPORT int ProfilerStart(const char *path)
{
    return ProfilerStartWithOptions(path, NULL);
}

EXPORT void ProfilerStop(void)
{
    profiler_stop(MAIN_TIME_PROFILE, END_WITH_LAST_WRITE, NULL);
}

EXPORT void ProfilerFlush(void)
{
    profiler_write(MAIN_TIME_PROFILE, NULL);
}

EXPORT int ProfilingIsEnabledForAllThreads(void)
{
    return profiler_describe(MAIN_TIME_PROFILE, NULL).is_running;
}

EXPORT void ProfilerGetCurrentState(struct ProfilerState *state)
{
    struct text path = TEXT_IN(state->profile_name);
    struct profiler_status status = profiler_describe(MAIN_TIME_PROFILE, &path);
    if (status.path_as_given) {
        path = TEXT_IN(state->profile_name);
        text_add(&path, status.path_as_given);
    }
    state->enabled = status.is_running;
    state->start_time = status.time.start_time / SECOND;
    state->samples_gathered = status.time.samples > INT_MAX ? INT_MAX : status.time.samples;
    if (!status.is_running)
        *state = (struct ProfilerState){0};
}

EXPORT void ProfilerRegisterThread(void)
{
    if (signals_borrowed() && process_is_ours())
        thread_life_announce();
}

EXPORT void ProfilerEnable(void)
{
}

EXPORT void ProfilerDisable(void)
{
}
