/* Opens and closes heap profiles, by id, and writes their dumps. Signal-safe. Functions return 0 or
 * an error number, which is ESRCH if the profile is not open. */
#pragma once

#include "heap/profiles.h"
#include "heap/schedule.h"

#define HEAP_MAIN_ID 0

struct dump_options {
    const char *path; /* or NULL */
    bool is_numbered; /* the path is a prefix, and the intervals apply */
    bool is_child;
    struct dump_intervals intervals;
    uint64_t most_kept;
};

/* Opens the main profile if `id` is NULL. EBUSY if there is no place for it. */
int dumps_open(const struct heap_options *options, const struct dump_options *dump_options,
               uint64_t *id);

/* With a NULL path, to the profile's own files; EINVAL if it has none. */
int dumps_write(uint64_t id, const char *path);

/* From now on the profile's own file is exactly this one, which is not written without a sample. */
int dumps_set_path(uint64_t id, const char *path);

/* The caller gives `text` to buffer_deinit. */
int dumps_get_text(uint64_t id, struct buffer *text, size_t *length);

/* Without a last dump, only the finished ones stay. */
int dumps_close(uint64_t id, bool wants_last_dump);

struct heap_status {
    struct heap_account total;
    uint64_t sample_bytes, samples, lost_bytes;
};

/* Copies the path of the newest dump in the profile's own files. */
int dumps_get_status(uint64_t id, struct heap_status *status, char *path, size_t capacity);

/* For events.c: the first needs no lock; the second needs heap_lock; the third needs it free, and
 * signals blocked. */
bool dumps_alarm_has_rung(void);
bool dumps_are_due(void);
void dumps_write_due(void);

/* The events of api/service.h. A forked child's profiles start empty, in files of its own. */
void dumps_after_fork(void);
void dumps_before_exec(void);
void dumps_finish(void);
