/* Makes a system call end as it would have, had no sample come with it.
 *
 * A tick that falls in a call is signalled when the call ends, which may be after a long sleep. The
 * kernel then goes by our handler, where it would have gone by the host's, or by there being none.
 * Signal-safe. */
#pragma once

#include <ucontext.h>

/* For a handler of the host's without SA_RESTART: if `context` is about to make a call that would
 * sleep, makes it fail with EINTR. A restarted call looks like one that has yet to begin, so one
 * that would not sleep is left alone. */
void restart_undo(ucontext_t *context);

/* The same for a signal that woke the thread, but reached it only after the kernel had found none
 * and decided to make the call again. `flags` are those of its action. */
void restart_undo_for_late_signal(ucontext_t *context, int flags);

/* Call it before a handler of the host's runs in this context. */
void restart_note_handler(ucontext_t *context);

/* For a sample that came alone: if its handler is all that made a call such as poll fail with
 * EINTR, as after SIGSTOP and SIGCONT, makes the call again. */
void restart_if_needlessly_interrupted(ucontext_t *context);
