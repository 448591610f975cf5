/* Gets the library into an attachment's members, and started there. */
#pragma once

#include "record/attach/attachment.h"

/* In microseconds. */
enum {
    /* The process may execute another program meanwhile, so its files are read anew this often. */
    LONGEST_INJECTION = G_USEC_PER_SEC / 2,
    WAIT_INTERVAL = 2 * 1000
};

/* Tries until the first process is recording, or cannot be. */
bool start_first(Attachment *attachment, GError **error);

/* Tries once and briefly. If that fails, it sets when to try next, or leaves the child out. */
void inject_into_child(Attachment *attachment, struct member *member);

/* Leaves out a member that is starting, if its loader has refused or is taking too long. */
void check_start(Attachment *attachment, struct member *member);
