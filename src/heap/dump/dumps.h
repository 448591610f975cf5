/* Opens and closes heap profiles, and writes their dumps. Signal-safe; call it with signals
 * blocked. Functions that return an int give 0 or an error number. The child of a fork has no open
 * profile. */
#pragma once

#include "base/text.h"
#include "heap/dump/dump_files.h"
#include "heap/dump/schedule.h"
#include "heap/profiles.h"

/* It must have static storage. */
struct heap_output {
    struct heap_profile profile; /* first, so that the list of profiles is one of outputs too */
    struct schedule schedule;    /* under heap_lock */
    bool has_complained;
    bool precedes_cleanup; /* its newest dump is from dumps_write_before_cleanup */
    struct dump_files files;
};

struct dump_options {
    const char *path; /* or NULL */
    bool is_numbered; /* the path is a prefix */
    bool is_child;
    struct dump_intervals intervals;
    uint64_t most_kept;
};

int dumps_open(struct heap_output *output, const struct heap_options *options,
               const struct dump_options *dump_options);

/* With a NULL path, to the profile's own files; EINVAL if it has none. */
int dumps_write(struct heap_output *output, const char *path);

/* As the process ends. A child that has nothing to say leaves no file. */
void dumps_write_last(struct heap_output *output);

/* For every profile, when an interpreter is about to free all that it holds. This takes the place
 * of the last dump, unless the process goes on to allocate much more. */
void dumps_write_before_cleanup(void);

/* Finishes the profile's own file. From now on that is exactly `path`, and is written in the
 * background. Neither is written without a sample. */
int dumps_rotate(struct heap_output *output, const char *path);

/* Returns the length of the text, or 0 if there is no memory. */
size_t dumps_compose(struct heap_output *output, struct buffer *text);

void dumps_close(struct heap_output *output, bool removes_draft);

struct heap_status {
    struct heap_account total;
    uint64_t sample_bytes, samples, lost_bytes;
};

/* Adds the path of the newest dump in the profile's own files to `path`, unless that is NULL. */
struct heap_status dumps_describe(struct heap_output *output, struct text *path);

/* For events.c: the first needs no lock; the second needs heap_lock; the third needs it free. */
bool dumps_alarm_has_rung(void);
bool dumps_are_due(void);
void dumps_write_due(void);
