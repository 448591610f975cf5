/* A time profile being written: it counts samples, and keeps its file up to date from the sampling
 * path itself. Every open recording is offered every sample, and keeps what its filter and its
 * period ask for.
 * Signal-safe; any number of threads may call it at once, with signals blocked. */
#pragma once

#include "record/encoder.h"
#include "record/file/file_layout.h"
#include "record/file/output_file.h"
#include "record/filter.h"
#include "record/thinning.h"
#include "record/timeline/timeline.h"

enum {
    USUAL_UNSAVED_MS = 50
};

struct recording_options {
    const char *path;
    enum output_claim claim;
    enum format_measure measure;
    int64_t period;
    int64_t most_unsaved; /* the time in the samples that SIGKILL may take; 0 for the usual */
    size_t max_size;
    struct profile_origin origin;
    bool is_dormant;
    bool may_be_brief; /* of a child, which then makes its file only once it has samples */
    const struct filter *filter; /* used until the recording is closed; NULL takes everything */
};

struct recording_totals {
    int64_t start_time; /* Unix nanoseconds */
    uint64_t samples;   /* in periods; the next two are parts of it */
    uint64_t lost, cut;
    uint64_t adopted; /* see filter_has_adopted */
    uint64_t file_size;
    int error; /* why the file lacks samples, or 0 */
};

/* It must have static storage. `output.descriptor.lock` guards the file and is taken first;
 * `lock` guards the rest, and is never held during a write. */
struct recording {
    struct recording *next;
    atomic_bool is_open;
    bool is_listed, was_open_at_fork, has_complained, is_withdrawn;
    bool is_dormant;
    bool is_busy; /* with samples, between the last two flushes */
    struct lock lock;
    enum format_measure measure;
    struct recording_totals totals;
    const struct filter *filter;
    int64_t period, most_unsaved;
    int64_t opened_at, flushed_at, status_at; /* on the monotonic clock */
    uint64_t unflushed, overflow;             /* in periods */
    struct file_layout layout;
    struct buffer staging;
    struct timeline timeline;
    struct encoder encoder;
    struct thinning thinning, blocking_thinning;
    struct output_file output;
};

/* Returns 0 or an error number. One thread at a time may open and close recordings. */
int recording_open(struct recording *recording, const struct recording_options *options);
void recording_flush(struct recording *recording);

/* For the recordings of OUTPUT_ALWAYS_ON. The first does what has been asked of the background. The
 * second also opens their files among the caller's descriptors, once that thread is gone. */
void recordings_write_background(void);
void recordings_take_over_background(void);

/* These two flush, and remove a file of our own naming that has no sample. After the first, which
 * is for exec, the file comes back with the next sample. For OUTPUT_ALWAYS_ON they only ask for
 * that; see background_await. */
void recording_withdraw_if_empty(struct recording *recording);
void recording_close(struct recording *recording);

/* Adds a line for the head of reports. */
void recording_comment(struct recording *recording, const char *text);

/* A dormant recording has its file, but takes no sample. */
void recording_set_dormant(struct recording *recording, bool is_dormant);

/* Also of a recording that has been closed. */
struct recording_totals recording_totals(struct recording *recording);

/* The period of the clock whose samples go to recordings_add. Call it while no clock runs. */
void recordings_note_period(int64_t period);

/* Adds `count` periods to the sample in each open recording. A negative count takes them back, as
 * far as there are any. */
void recordings_add(const struct sample *sample, int64_t count);
void recording_add(struct recording *recording, const struct sample *sample, int64_t count,
                   int64_t period);

/* The labels that were set at `start` changed at `end`. */
void recordings_end_span(int64_t start, int64_t end);

/* Fetches what adding a sample like the last one will use; see base/hot.h. */
void recordings_warm_up(const struct sample *last);

/* Set by a thread that does not share the host's descriptors. What it adds reaches the files with
 * another thread's next sample, or with recordings_flush. */
extern THREAD_LOCAL bool recordings_leave_writing_to_others;
void recordings_flush(void);

/* These set enum format_clock bits for every recording, and add to them. */
void recordings_note_clocks(uint64_t clocks);
void recordings_add_clocks(uint64_t clocks);
