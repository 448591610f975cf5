/* Gets the body at a URL, and decides who may see the user's secret. Any thread may call it.
 *
 * The token goes only to the scheme, host and port that the user named, only once that server has
 * asked for it as ours do, and never where a proxy could read it. So does a password in the URL,
 * except that a server of another kind gets it too. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct download {
    const char *url;         /* http or https, with no password */
    const char *socket_path; /* a Unix socket to connect to instead, or NULL */
    const char *login;       /* "USER:PASSWORD" from the URL, or NULL */
    const char *token;       /* used if there is no login; or NULL */
    const char *question;    /* the body of a POST, or NULL for a GET */
    long timeout;            /* seconds */
    bool trusts_any_certificate;
    bool has_asked; /* set once the server has asked, so that it need not ask again */
};

/* Returns the body of a 200. An error does not name the URL. */
GBytes *download(struct download *request, GError **error);
