/* Starts and stops the process's time profile, for every way of asking. Signal-safe, but for
 * cpu_control_prepare and for starting a wall profile; see wall_clock_hold. Functions return 0 or
 * an error number. */
#pragma once

#include "api/cpu_settings.h"
#include "record/recording.h"

struct cpu_request {
    const char *path;
    enum output_claim claim;
    struct cpu_settings settings;
    int (*filter)(void *argument);
    void *filter_argument;
};

/* Call it before starting, with none of our locks held. From then on threads are followed. */
int cpu_control_prepare(const struct cpu_settings *settings);

int cpu_control_start(const struct cpu_request *request);

/* ESRCH if no profile is running; otherwise why the file lacks samples. */
int cpu_control_flush(void);
int cpu_control_stop(void);

struct cpu_status {
    bool is_running;
    int64_t period;
    struct recording_totals totals;
};

/* Copies the file's absolute path, or with `as_given` the path that was asked for. */
struct cpu_status cpu_control_status(char *path, size_t capacity, bool as_given);

/* The events of api/service.h. A forked child goes on in a file of its own. */
void cpu_control_after_fork(void);
void cpu_control_before_exec(void);
void cpu_control_after_exec(void);
