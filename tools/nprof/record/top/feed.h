/* Gathers new totals every second, in a thread of its own, from a process or from a URL. */
#pragma once

#include "record/attach/attachment.h"
#include "record/top/totals.h"

typedef struct feed Feed;

/* Either `attachment` or `url` is NULL. The attachment is the feed's until that has ended. */
Feed *feed_start(Attachment *attachment, const char *url);

/* Becomes readable when there are new totals, or the feed has ended. */
int feed_descriptor(const Feed *feed);

/* The newest totals, or NULL if there are none since the last call. Sets `has_ended` once no more
 * will come, and `error` if that is a failure. */
Totals *feed_take(Feed *feed, bool *has_ended, GError **error);

/* Waits until the attachment has stopped, but not for a server's answer. */
void feed_end(Feed *feed);
