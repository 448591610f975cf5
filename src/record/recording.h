/* A time profile being written: it counts samples, and keeps its file up to date from the sampling
 * path itself. Every open recording gets every sample, so they must share one period.
 * Signal-safe; any number of threads may call it at once, with signals blocked. */
#pragma once

#include "record/encoder.h"
#include "record/file_layout.h"
#include "record/output_file.h"

enum {
    USUAL_UNSAVED_MS = 50
};

struct recording;

struct recording_options {
    const char *path;
    enum output_claim claim;
    enum format_measure measure;
    int64_t period;
    int64_t most_unsaved; /* the time in the samples that SIGKILL may take; 0 for the usual */
    size_t max_size;
    const char *command;
    /* Chooses among the samples, under the recording's lock. NULL takes them all. */
    bool (*accepts)(const struct recording *recording, const struct sample *sample);
};

struct recording_totals {
    int64_t start_time; /* Unix nanoseconds */
    uint64_t samples;   /* in periods; the next two are parts of it */
    uint64_t lost, cut;
    uint64_t file_size;
    int error; /* why the file lacks samples, or 0 */
};

/* It must have static storage. `output.descriptor.lock` guards the file and is taken first;
 * `lock` guards the rest, and is never held during a write. */
struct recording {
    struct recording *next;
    atomic_bool is_open;
    bool is_listed, was_open_at_fork, has_complained, is_withdrawn;
    bool is_busy; /* with samples, between the last two flushes */
    struct lock lock;
    enum format_measure measure;
    struct recording_totals totals;
    bool (*accepts)(const struct recording *recording, const struct sample *sample);
    int64_t period, most_unsaved;
    int64_t opened_at, flushed_at, status_at; /* on the monotonic clock */
    uint64_t unflushed, overflow;             /* in periods */
    struct file_layout layout;
    struct buffer staging;
    struct encoder encoder;
    struct output_file output;
};

/* Returns 0 or an error number. One thread at a time may open and close recordings. */
int recording_open(struct recording *recording, const struct recording_options *options);
void recording_flush(struct recording *recording);

/* These two flush, and remove a file of our own naming that has no sample. After the first, which
 * is for exec, the file comes back with the next sample. */
void recording_withdraw_if_empty(struct recording *recording);
void recording_close(struct recording *recording);

/* Also of a recording that has been closed. */
struct recording_totals recording_totals(struct recording *recording);

/* Adds `count` periods to the sample in each open recording. A negative count takes them back, as
 * far as there are any. */
void recordings_add(const struct sample *sample, int64_t count);
void recording_add(struct recording *recording, const struct sample *sample, int64_t count);

/* Fetches what adding a sample like the last one will use; see base/hot.h. */
void recordings_warm_up(const struct sample *last);

/* Set by a thread that does not share the host's descriptors. What it adds reaches the files with
 * another thread's next sample, or with recordings_flush. */
extern THREAD_LOCAL bool recordings_leave_writing_to_others;
void recordings_flush(void);

/* Notes enum format_clock bits for every recording. */
void recordings_note_clocks(uint64_t clocks);

/* Drops them all without a write, in the child of a fork. */
void recordings_forget(void);
