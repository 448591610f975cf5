/* Ends an attachment at a signal, at a deadline or with its process. */
#pragma once

#include "record/attach/attachment.h"

#include <signal.h>

/* Ctrl-C and its like. */
sigset_t ending_signals(void);

/* On GLib's monotonic clock. `seconds` may be 0, for never. */
int64_t ending_deadline(double seconds);

/* Polls it until such a signal, the deadline or the process's end, and stops it. The signals stay
 * blocked, so that a second one does not cost the profile. */
void record_until_ending(Attachment *attachment, double seconds);
