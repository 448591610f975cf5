/* Reduces a profile to the level of detail that a report shows, and names what is left. */
#pragma once

#include "profile/profile.h"

enum granularity {
    GRANULARITY_FUNCTIONS,
    GRANULARITY_FILE_FUNCTIONS,
    GRANULARITY_FILES,
    GRANULARITY_LINES,
    GRANULARITY_ADDRESSES,
};

/* Blanks the names, files, line numbers and addresses that are finer than `granularity`, cleans the
 * source paths, and with `no_inlines` keeps only each location's outermost function. Nothing is
 * merged, so two functions may then be equal: compare their strings, not their addresses. */
void aggregate_profile(Profile *profile, enum granularity granularity, bool no_inlines);

/* The name of a frame of an aggregated profile, as Go pprof prints it: "main", "main a.c:12",
 * "0000000000401126 main a.c:12", and for a location with no lines (`line` is NULL) "[libc.so.6]"
 * or "<unknown>". The caller frees it. It is users' text: see report/printable.h. */
char *frame_name(const struct location *location, const struct line *line);

/* Whether frame_name would add nothing to the function's name. */
bool frame_name_is_function_name(const struct location *location, const struct line *line);
