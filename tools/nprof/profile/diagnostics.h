/* How every stage speaks to the user: errors travel up in a GError, the rest goes to stderr. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define NPROF_ERROR (nprof_error_quark())
GQuark nprof_error_quark(void);

/* Sets `error` and returns false. The message says what happened, to what, and what to do. */
bool fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Prints "nprof: MESSAGE" as one line on stderr. Any thread may call it. */
void warn_user(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* "a, b, c and 2 more". The caller frees it. */
char *brief_list(const GPtrArray *names);

/* Shows how far a long step has come, once it has run for a second and if stderr is a terminal,
 * until progress_clear(). For the main thread, and cheap enough to call for each file. */
void progress_update(const char *activity, size_t done, size_t total);
void progress_clear(void);
