#include "profiler/main_time.h"

#include "base/events.h"
#include "base/hot.h"
#include "base/libc/next.h"
#include "base/message.h"
#include "process/rebind.h"
#include "profiler/inherited_path.h"
#include "profiler/settings.h"
#include "profiler/trigger_signal.h"
#include "sample/wall/wall_clock.h"

#include <dlfcn.h>

static const char VARIABLE[] = "CPUPROFILE";

LARGE struct profiler main_time_profiler;

LARGE static struct inherited_path output;

/* For CPUPROFILESIGNAL. */
static struct {
    struct lock lock;
    bool is_child;
    unsigned count;
    struct profiler_options options;
    char path[PATH_MAX];
} toggle;

static void report(const char *path, int error)
{
    if (error && error != ESPIPE)
        message("cannot profile into ", path, ": ", error_text(error));
}

static void toggle_on_signal(int number)
{
    (void)number;
    if (!process_is_ours())
        return;
    HOLD(&toggle.lock);
    if (profiler_stop(MAIN_TIME_PROFILE, END_WITH_LAST_WRITE, NULL) != ESRCH)
        return;
    struct text text = TEXT_IN(toggle.path);
    text_add(&text, output.path);
    if (toggle.is_child) {
        text_add(&text, "_");
        text_add_decimal(&text, current_process_id());
    }
    text_add(&text, ".");
    text_add_decimal(&text, toggle.count++);
    report(toggle.path, text.overflowed
                            ? ENAMETOOLONG
                            : profiler_start_prepared(&main_time_profiler, &toggle.options, NULL));
}

static int wait_for_toggle(int number, const struct profiler_options *options)
{
    toggle.is_child = options->claim == OUTPUT_CHILD;
    toggle.options = *options;
    toggle.options.path = toggle.path;
    toggle.options.claim = OUTPUT_FIRST;
    int error = profiler_prepare(options);
    /* A signal handler cannot start the threads, so they are held from now on. */
    if (!error && options->kind == LIVE_WALL)
        error = wall_clock_hold();
    if (!error && !trigger_signal_install(number, toggle_on_signal, NULL))
        message("not profiling: the signal in CPUPROFILESIGNAL is already in use");
    return error;
}

/* Preloaded into a program that links gperftools itself, we start second. It has begun a profile,
 * and marked the variable for children. */
static void take_over_from_gperftools(void)
{
    char **entry = settings_find(VARIABLE);
    int (*is_running)(void) = entry ? dlsym(RTLD_NEXT, "ProfilingIsEnabledForAllThreads") : NULL;
    void (*stop)(void) = is_running ? dlsym(RTLD_NEXT, "ProfilerStop") : NULL;
    if (entry)
        dlerror();
    if (stop && is_running() && next_is_behind_us()) {
        stop();
        (*entry)[strlen(VARIABLE) + 1] &= ~GPERFTOOLS_CHILD_MARK;
    }
}

static bool wants_process_id(void)
{
    bool is_set = false;
    const struct setting table[] = {
        {"CPUPROFILE_USE_PID", SETTING_SWITCH, .member = {0, sizeof is_set}}, {0}};
    settings_read(table, &is_set);
    return is_set;
}

void main_time_load(void)
{
    take_over_from_gperftools();
    if (!inherited_path_read(VARIABLE, &output))
        return;
    struct profiler_options options = profiler_options_read();
    options.path = output.path;
    options.run_id = output.run_id;
    options.run_flags = output.run_flags;
    options.claim = wants_process_id() || output.is_inherited ? OUTPUT_CHILD : OUTPUT_FIRST;
    /* Go exits by a raw system call, so each sample is written at once. */
    if (rebind_find("_cgo_topofstack", NULL).function)
        options.most_unsaved = 1;
    int number = trigger_signal_read("CPUPROFILESIGNAL");
    report(output.path, number ? wait_for_toggle(number, &options)
                               : profiler_start(&main_time_profiler, &options, NULL));
}

static void after_fork(void)
{
    lock_reset(&toggle.lock);
    toggle.is_child = true;
}

ON_PROCESS_EVENTS(.after_fork = after_fork);
