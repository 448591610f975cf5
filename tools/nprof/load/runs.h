/* Turns the files that a user names into those that they mean. A run is a process that was given a
 * path to profile into, with its descendants; doc/reference/child-processes.md has the rules. */
#pragma once

#include "load/recorded_files.h"

/* Adds to `paths`, which owns its texts: the whole run for a run's path or a heap prefix; any other
 * name as it is, unless it is an earlier run's leftover or not its process's latest dump.
 * `wanted` is as for choose_kind. */
void select_runs(const GPtrArray *names, enum origin_kind wanted, GPtrArray *paths);

/* Of `files` (struct recorded_file), keeps only the latest heap dump of each process. */
void keep_latest_dumps(GPtrArray *files);
