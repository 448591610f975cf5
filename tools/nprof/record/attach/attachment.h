/* Profiles a process that is already running, and its children, for as long as it is polled.
 *
 * A child that is forked meanwhile starts its own profile. The library is put into the others:
 * those that were there before, and those that execute another program. */
#pragma once

#include "record/attach/member.h"

typedef struct attachment {
    pid_t id;
    char *command;
    GPtrArray *members; /* struct member: those that have not ended */
    GPtrArray *ended;   /* likewise, if they have written anything */
    /* A path to the root folder of their container, which outlasts it; or NULL. */
    char *sysroot;

    struct attach_request request;
    char *library;
    struct descendants *descendants; /* NULL unless children are wanted */
    int root, mounts;                /* what keeps `sysroot` */
    unsigned missed, left_out;       /* children that ended too soon, and those that refused */
    char *failure;                   /* why the first process did not start, or NULL */
    int64_t next_dump_reading;
    bool has_ended;
} Attachment;

enum {
    ATTACHMENT_POLL_INTERVAL = 10 * 1000 /* microseconds */
};

/* Returns once the process is being profiled. `request.follows_forks` says whether its children
 * are. If it cannot be, the message says what to use instead. */
Attachment *attachment_start(pid_t id, const struct attach_request *request, GError **error);

/* Returns false once the process has ended. */
bool attachment_poll(Attachment *attachment);

/* Waits until every process has finished its files, and our threads have left it. All the members
 * have then ended. */
void attachment_stop(Attachment *attachment);

void attachment_free(Attachment *attachment);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Attachment, attachment_free)
