/* Finds the processes of a run that outlive its command. Each function first waits a moment for
 * any that are on their way out. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Moves from `files` (struct recorded_file) to `running` those whose processes go on writing
 * them. */
void separate_running(GPtrArray *files, GPtrArray *running);

/* A child may make its time profile only when it first has samples. Returns the paths that such
 * processes are going to write, beside `path`. They are known by their environment, so one that
 * has written over that is missed. */
GPtrArray *list_coming_files(const char *path, uint64_t run_id);
