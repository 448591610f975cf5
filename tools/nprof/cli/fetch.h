/* Fetches profiles from running services, and saves them where both pprofs save theirs: a capture
 * cannot be taken again. */
#pragma once

#include "cli/options.h"

bool is_url(const char *source);

/* Fetches all of `urls` at once, and adds the paths of their files to `paths`, which owns them. One
 * that fails gets a warning, unless they all do. */
bool fetch_profiles(const GPtrArray *urls, const struct source_options *options, GPtrArray *paths,
                    GError **error);
