/* Where -http listens, and which names it answers to. */
#pragma once

#include <gio/gio.h>
#include <stdbool.h>

typedef struct listener {
    GSocket *socket;
    char *host; /* as the user gave it, or "localhost" */
    char *url;
    bool is_loopback;
} Listener;

/* `address` is PORT, :PORT, HOST:PORT or [IPV6]:PORT. No host means loopback, and port 0 any. */
Listener *listener_new(const char *address, GError **error);
void listener_free(Listener *listener);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Listener, listener_free)

/* Whether a request's Host header names us. Another site could otherwise point a name of its own
 * at our address, and read the page through the user's browser. Any port will do, for tunnels. */
bool listener_accepts_host(const Listener *listener, const char *header);
