/* One HTTP GET, through libcurl. Any thread may call it. */
#pragma once

#include <glib.h>

struct download {
    const char *url;
    const char *socket_path; /* a Unix socket to connect to instead, or NULL */
    const char *token;       /* or NULL */
    long timeout;            /* seconds */
};

/* Returns the body of a 200. An error does not name the URL, which may hold a password. */
GBytes *download_profile(const struct download *request, GError **error);
