/* Runs a program so that the host cannot notice: no SIGCHLD, nothing for wait(), no fork handlers.
 *
 * An exec undoes the flags that hide a child. So the program is the child of a supervisor: a
 * process that shares our memory and never executes. Both end with the calling thread, or after two
 * minutes. The caller has every signal blocked. */
#pragma once

#include <stdbool.h>

/* The arrays must last until spawn_finish. Returns NULL and sets errno if it fails. */
struct spawn *spawn_start(const char *path, char *const *arguments, char *const *environment,
                          const int streams[3]);

/* It can be read once the program has ended. */
int spawn_descriptor(const struct spawn *spawn);

/* Kills the program if it still runs. Returns whether it had succeeded. */
bool spawn_finish(struct spawn *spawn);
