/* Shortens the paths of source files, with Go pprof's meaning. */
#pragma once

#include "profile/profile.h"

/* Takes the first matching folder of `trim_path` off the front of each source file's path. If that
 * is "", takes off everything up to a folder that is named like one of `source_path`. Both are
 * lists with colons between the folders. */
void trim_source_paths(Profile *profile, const char *trim_path, const char *source_path);

/* The path without "/proc/self/cwd/", ".", doubled slashes and "folder/..", so that a file has one
 * name. It looks at no file. The caller frees it. */
char *clean_source_path(const char *path);
