#include "web/listener.h"

#include "profile/diagnostics.h"

static bool split_address(const char *address, char **host, guint16 *port, GError **error)
{
    const char *colon = strrchr(address, ':');
    guint64 number;
    if (!g_ascii_string_to_unsigned(colon ? colon + 1 : address, 10, 0, G_MAXUINT16, &number, NULL))
        return fail(error, "-http=%s needs a port from 0 to 65535, as in -http=:8080", address);
    *port = number;
    size_t length = colon ? colon - address : 0;
    if (length > 2 && address[0] == '[' && address[length - 1] == ']')
        *host = g_strndup(address + 1, length - 2);
    else
        *host = length ? g_strndup(address, length) : g_strdup("localhost");
    return true;
}

static GInetAddress *resolve(const char *host, GError **error)
{
    if (!g_ascii_strcasecmp(host, "localhost"))
        return g_inet_address_new_loopback(G_SOCKET_FAMILY_IPV4);
    g_autoptr(GResolver) resolver = g_resolver_get_default();
    g_autolist(GInetAddress) addresses = g_resolver_lookup_by_name(resolver, host, NULL, error);
    return addresses ? g_object_ref(addresses->data) : NULL;
}

static bool listen_at(Listener *listener, guint16 port, GError **error)
{
    g_autoptr(GInetAddress) ip = resolve(listener->host, error);
    if (!ip)
        return false;
    g_autoptr(GSocketAddress) wanted = g_inet_socket_address_new(ip, port);
    listener->socket = g_socket_new(g_inet_address_get_family(ip), G_SOCKET_TYPE_STREAM,
                                    G_SOCKET_PROTOCOL_DEFAULT, error);
    if (!listener->socket || !g_socket_bind(listener->socket, wanted, true, error) ||
        !g_socket_listen(listener->socket, error))
        return false;
    g_autoptr(GSocketAddress) bound = g_socket_get_local_address(listener->socket, error);
    if (!bound)
        return false;
    g_autofree char *ip_text = g_inet_address_to_string(ip);
    listener->url = g_uri_join(
        G_URI_FLAGS_NONE, "http", NULL, g_inet_address_get_is_any(ip) ? g_get_host_name() : ip_text,
        g_inet_socket_address_get_port(G_INET_SOCKET_ADDRESS(bound)), "/", NULL, NULL);
    listener->is_loopback = g_inet_address_get_is_loopback(ip);
    return true;
}

Listener *listener_new(const char *address, GError **error)
{
    g_autoptr(Listener) listener = g_new0(Listener, 1);
    guint16 port = 0;
    if (!split_address(address, &listener->host, &port, error))
        return NULL;
    if (!listen_at(listener, port, error)) {
        g_prefix_error(error, "cannot listen on %s: ", address);
        return NULL;
    }
    return g_steal_pointer(&listener);
}

void listener_free(Listener *listener)
{
    g_clear_object(&listener->socket);
    g_free(listener->host);
    g_free(listener->url);
    g_free(listener);
}

bool listener_accepts_host(const Listener *listener, const char *header)
{
    g_autoptr(GSocketConnectable) parsed = header ? g_network_address_parse(header, 0, NULL) : NULL;
    if (!parsed)
        return false;
    const char *host = g_network_address_get_hostname(G_NETWORK_ADDRESS(parsed));
    g_autoptr(GInetAddress) ip = g_inet_address_new_from_string(host);
    if (ip)
        return !listener->is_loopback || g_inet_address_get_is_loopback(ip);
    return !g_ascii_strcasecmp(host, "localhost") || !g_ascii_strcasecmp(host, listener->host) ||
           (!listener->is_loopback && !g_ascii_strcasecmp(host, g_get_host_name()));
}
