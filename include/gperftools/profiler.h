/* nprof's version of the CPU profiler interface that gperftools defined. Programs built against
 * either header run with either library. New code is better served by <nprof.h>. */
#ifndef NPROF_GPERFTOOLS_PROFILER_H
#define NPROF_GPERFTOOLS_PROFILER_H

#include <time.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Zero it before filling it in. */
struct ProfilerOptions {
    /* If set, it is called in a signal handler on the sampled thread, and a result of 0 drops the
     * sample. */
    int (*filter_in_thread)(void *argument);
    void *filter_in_thread_arg;
};

struct ProfilerState {
    int enabled; /* while it is 0, so is the rest */
    time_t start_time;
    char profile_name[1024];
    int samples_gathered;
};

/* These return 1 on success, and 0 if a profile is running or the file cannot be made. */
int ProfilerStart(const char *path);
int ProfilerStartWithOptions(const char *path, const struct ProfilerOptions *options);

void ProfilerStop(void);
void ProfilerFlush(void);

int ProfilingIsEnabledForAllThreads(void);
void ProfilerGetCurrentState(struct ProfilerState *state);

/* Threads are found without it. It helps one that blocked every signal before the profile began. */
void ProfilerRegisterThread(void);

/* Stores up to `max_depth` return addresses, from the caller outwards and through signal frames,
 * leaving out the first `skip_count`. Returns how many. `context` is unused. Signal-safe. */
int ProfilerGetStackTrace(void **result, int max_depth, int skip_count, const void *context);

/* These do nothing. */
void ProfilerEnable(void);
void ProfilerDisable(void);

#ifdef __cplusplus
}
#endif

#endif
