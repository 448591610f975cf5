/* Which processes an attachment has as its members. */
#pragma once

#include "record/attach/attachment.h"

static inline struct member *member_at(const Attachment *attachment, guint index)
{
    return attachment->members->pdata[index];
}

struct member *add_member(Attachment *attachment, pid_t id);

/* Adds the descendants that have appeared, if they are wanted. */
void find_children(Attachment *attachment);

/* Ends it, and keeps what it has written among the ended. */
void remove_member(Attachment *attachment, guint index);

/* Gives up on a member. The user is told why; for the first process, in the failure. */
void leave_out(Attachment *attachment, struct member *member, const char *reason);

/* The same, for a `cause` that kept the library from starting. */
void leave_out_for(Attachment *attachment, struct member *member, const char *cause);

/* Of those that the profile lacks, and that the user has not been told of. */
void tell_of_missing_members(const Attachment *attachment);
