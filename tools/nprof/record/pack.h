/* Makes one file, with the names in it, out of the time profiles of a run. */
#pragma once

#include "profile/profile.h"

/* Returns the bytes of the file, and sets `*sum` to what it holds. If at most one of `files` has
 * samples, that is its own format with names added, which both pprofs read; otherwise
 * profile.proto. The run's first file comes first. `sysroot` may be NULL. */
GBytes *pack_run(const GPtrArray *files, const char *sysroot, Profile **sum, GError **error);
