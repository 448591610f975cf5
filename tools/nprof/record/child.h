/* Runs a command so that, to whoever started nprof, it seems to have been started directly. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/resource.h>

/* Runs the command, passing on the signals that reach nprof and not the command, and gives its wait
 * status and what it used. If it cannot be started, fails with the status that a shell would give.
 * Those signals stay blocked, so that a late one cannot cut off the closing lines. */
bool run_child(char **command, char **environment, int *status, struct rusage *usage,
               GError **error);

/* Whether it ended as a shell or another wrapper does when it cannot run its own command. */
bool has_failed_to_start(int status);

/* Dies of the signal that killed the child, or else returns its exit code. */
int end_like_child(int status);
