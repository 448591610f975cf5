/* One process of an attachment, from one exec to the next, and the files that it is writing. */
#pragma once

#include "record/attach/control.h"

enum member_state {
    MEMBER_WANTED,   /* the library has yet to be put into it */
    MEMBER_STARTING, /* the library has been called, and has yet to report */
    MEMBER_RECORDING,
    MEMBER_LEFT_OUT, /* it cannot be profiled, unless it executes another program */
    MEMBER_ENDED,
};

struct member {
    pid_t id, inner_id;
    enum member_state state;
    Target *target;          /* NULL if it has ended, or may not be opened */
    struct control *control; /* that it reports to, or NULL */
    int64_t since, due; /* when it was found, and when to try next; on GLib's monotonic clock */
    char *obstacle;     /* why the last try failed, or NULL */
    bool has_finished;  /* it has reported that its files are complete */

    uint64_t inodes[ATTACH_OUTPUTS];
    int files[ATTACH_OUTPUTS];        /* or -1 */
    GBytes *contents[ATTACH_OUTPUTS]; /* as last read, or NULL */
};

/* Takes over `target`, which may be NULL. */
struct member *member_new(pid_t id, Target *target);
void member_free(void *member);

/* Opens the files of a report. Returns false if they are not this process's. */
bool member_open_files(struct member *member, const struct attach_report *report);

/* Brings `contents` up to date. */
void member_read(struct member *member, enum attach_output kind);

/* Whether it has exited, or executed another program. */
bool member_is_gone(const struct member *member);

/* Reads the files for the last time, and lets go of all but their contents. */
void member_end(struct member *member);
