/* Delivers a finished report. Each function reports write errors, such as a full disk. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Replaces a regular file in one step where its folder allows, keeping its permissions and any
 * links to it. Devices, pipes and /dev/stdout are written to as they are. */
bool write_output_file(const char *path, const char *bytes, size_t size, GError **error);

/* Writes to the first of profile001.SUFFIX, profile002.SUFFIX... that does not exist, and tells the
 * user its name. */
bool write_new_file(const char *suffix, const char *bytes, size_t size, GError **error);

bool is_same_regular_file(const char *first, const char *second);

bool flush_stdout(GError **error);
