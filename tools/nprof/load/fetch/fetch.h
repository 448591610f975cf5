/* Fetches profiles from running services, and saves them where both pprofs save theirs: a capture
 * cannot be taken again. */
#pragma once

#include "profile/profile.h"

bool is_url(const char *source);

struct fetch_options {
    int seconds, timeout; /* 0 if not given */
    bool wants_heap;      /* from a URL that names no profile */
    bool wants_names;     /* from the server, if the profile comes without */
};

/* Fetches all of `urls` at once, and adds the paths of their files to `paths`, which owns them. One
 * that fails gets a warning, unless they all do. */
bool fetch_profiles(const GPtrArray *urls, const struct fetch_options *options, GPtrArray *paths,
                    GError **error);

/* For a live view, which asks again and again. */
Profile *fetch_unsaved(const char *url, const struct fetch_options *options, GError **error);
