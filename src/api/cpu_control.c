#include "api/cpu_control.h"

#include "api/lifecycle.h"
#include "base/message.h"
#include "base/process.h"
#include "base/text.h"
#include "sample/cpu_clock.h"
#include "sample/sampler.h"
#include "sample/thread_life.h"
#include "sample/thread_timer.h"
#include "sample/wall_clock.h"

#include <dlfcn.h>
#include <errno.h>

/* Between fork and exec, some programs reset every signal by raw system calls, and a sample would
 * then kill them. They reach the exec well within this much CPU time. */
#define DELAY_AFTER_FORK (2 * MILLISECOND)

static struct lock lock;
static struct recording recording;
static struct recording_options options;
static char given_path[PATH_MAX], absolute_path[PATH_MAX];

/* gcc -pg takes SIGPROF from inside glibc, where we cannot see it. */
static bool host_has_gprof(void)
{
    bool found = dlsym(RTLD_DEFAULT, "__gmon_start__") != NULL;
    dlerror();
    return found;
}

int cpu_control_prepare(const struct cpu_settings *settings)
{
    if (!lifecycle_prepare())
        return EPERM;
    thread_life_init();
    if (!signals_borrowed()) {
        bool avoid_sigprof = host_has_gprof();
        BLOCK_SIGNALS(saved);
        if (!signals_borrow(settings->timer_signal, avoid_sigprof, &cpu_clock_hooks))
            return EPERM;
    }
    return thread_life_announce() ? 0 : ENOMEM;
}

static int begin(int64_t delay)
{
    int error = recording_open(&recording, &options);
    if (error)
        return error;
    cpu_clock_start(delay);
    if (options.measure == FORMAT_MEASURE_WALL)
        wall_clock_start();
    return 0;
}

static int start(const struct cpu_request *request)
{
    BLOCK_SIGNALS(saved);
    HOLD(&lock);
    if (recording.is_open)
        return EBUSY;
    if (!path_make_absolute(request->path, absolute_path, sizeof absolute_path))
        return ENAMETOOLONG;
    struct text text = TEXT_IN(given_path);
    text_add(&text, request->path);

    const struct cpu_settings *settings = &request->settings;
    sampler = (struct sampler_options){
        /* The file holds the period in whole microseconds. */
        .period = SECOND / MICROSECOND / settings->frequency * MICROSECOND,
        .max_depth = settings->max_depth,
        .filter = request->filter,
        .filter_argument = request->filter_argument,
    };
    text = TEXT_IN(sampler.threads);
    text_add(&text, settings->threads);
    options = (struct recording_options){
        .path = absolute_path,
        .claim = request->claim,
        .measure = settings->wall ? FORMAT_MEASURE_WALL : FORMAT_MEASURE_CPU,
        .period = sampler.period,
        .max_size = settings->max_size,
        .command = lifecycle_command(),
    };
    return begin(EVERY_TICK);
}

int cpu_control_start(const struct cpu_request *request)
{
    int error = request->settings.wall ? wall_clock_hold() : 0;
    if (!error && (error = start(request)) && request->settings.wall)
        wall_clock_release();
    return error;
}

int cpu_control_flush(void)
{
    if (!process_is_ours())
        return ESRCH;
    BLOCK_SIGNALS(saved);
    HOLD(&lock);
    if (!recording.is_open)
        return ESRCH;
    wall_clock_settle();
    recording_flush(&recording);
    return recording_totals(&recording).error;
}

int cpu_control_stop(void)
{
    if (!process_is_ours())
        return ESRCH;
    BLOCK_SIGNALS(saved);
    HOLD(&lock);
    if (!recording.is_open)
        return ESRCH;
    if (options.measure == FORMAT_MEASURE_WALL) {
        wall_clock_stop();
        wall_clock_release();
    }
    cpu_clock_stop();
    recording_close(&recording);
    return recording_totals(&recording).error;
}

struct cpu_status cpu_control_status(char *path, size_t capacity, bool as_given)
{
    struct text text = text_in(path, capacity);
    if (!process_is_ours())
        return (struct cpu_status){0};
    BLOCK_SIGNALS(saved);
    HOLD(&lock);
    text_add(&text, as_given && !recording.output.is_own ? given_path : recording.output.path);
    return (struct cpu_status){recording.is_open, options.period, recording_totals(&recording)};
}

void cpu_control_after_fork(void)
{
    lock_reset(&lock);
    if (!recording.was_open_at_fork)
        return;
    options.claim = OUTPUT_CHILD;
    int error = begin(DELAY_AFTER_FORK);
    if (error && options.measure == FORMAT_MEASURE_WALL)
        wall_clock_release();
    if (error && error != ESPIPE)
        message("cannot profile a child into ", recording.output.path, ": ", error_text(error));
}

void cpu_control_before_exec(void)
{
    HOLD(&lock);
    wall_clock_settle();
    cpu_clock_settle();
    cpu_clock_pause_thread();
    recording_withdraw_if_empty(&recording);
    signals_show_ignored(true);
}

void cpu_control_after_exec(void)
{
    signals_show_ignored(false);
    cpu_clock_resume_thread();
}
