/* One HTTP request and its answer, through libcurl. It follows no redirect, and sends just what it
 * is given. Any thread may call it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct transfer {
    const char *url;         /* http or https, with no password */
    const char *socket_path; /* a Unix socket to connect to instead, or NULL */
    const char *credentials; /* the value of the Authorization header, or NULL */
    const char *question;    /* the body of a POST, or NULL for a GET */
    gint64 deadline;         /* by g_get_monotonic_time */
    bool avoids_proxy, trusts_any_certificate;
};

typedef struct response {
    long status;
    GString *body;
    char *location;      /* the whole URL of a redirect, or NULL */
    bool asks_for_token; /* it is a 401 with the challenge of our endpoint and middleware */
} Response;

void response_free(Response *response);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Response, response_free)

/* Fails only if no whole answer came. */
Response *transfer_run(const struct transfer *transfer, GError **error);
