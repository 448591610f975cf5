/* Adds perf's samples up by stack, for both of its formats. */
#pragma once

#include "read/addresses.h"

struct perf_event {
    const char *name; /* interned; it may change until the end */
    int64_t samples, total;
    GArray *paces; /* float: nanoseconds for each count, from one sample of a thread to its next */
};

/* Its texts are interned. Clear `labels` whenever the rest changes. */
struct perf_thread {
    int64_t process_id, id;
    const char *name, *process_name;
    const struct label_set *labels[2]; /* in user code, and in the kernel */
};

struct perf_sample {
    size_t event;
    struct perf_thread *thread;
    uint64_t time, period; /* the time is 0 if it was not recorded */
    bool is_in_kernel;
    const char *loss; /* why its stack is not whole, or NULL */
};

typedef struct perf_samples {
    StackBuilder stack; /* of the next sample */
    GArray *events;     /* struct perf_event */
    GPtrArray *sums;
    struct lookup sums_by_stack;
    struct lookup last_times; /* by thread and event */
    uint64_t first_time, last_time;
    bool lacks_times;
} PerfSamples;

enum {
    PERF_MAX_EVENTS = 1024
};

PerfSamples perf_samples_start(Profile *profile);
void perf_samples_deinit(PerfSamples *samples);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PerfSamples, perf_samples_deinit)

static inline struct perf_event *perf_event(const PerfSamples *samples, size_t index)
{
    return &g_array_index(samples->events, struct perf_event, index);
}

bool perf_samples_add_event(PerfSamples *samples, const char *name, GError **error);

/* Takes the stack, and starts a new one. */
void perf_samples_add(PerfSamples *samples, const struct perf_sample *sample);

/* Gives the profile a sample type for each event that has samples, and the samples. */
void perf_samples_finish(PerfSamples *samples);
