#include "load/fetch/download.h"

#include "load/fetch/transfer.h"
#include "profile/diagnostics.h"

enum {
    MAX_REDIRECTS = 5,
    MAX_QUOTED_BYTES = 200
};

/* Returns NULL for any other scheme. */
static GUri *parse_http_url(const char *url)
{
    const GUriFlags flags = G_URI_FLAGS_ENCODED | G_URI_FLAGS_NON_DNS | G_URI_FLAGS_PARSE_RELAXED;
    g_autoptr(GUri) uri = g_uri_parse(url, flags, NULL);
    bool is_http = uri && g_uri_get_host(uri) &&
                   g_strv_contains((const char *[]){"http", "https", NULL}, g_uri_get_scheme(uri));
    return is_http ? g_steal_pointer(&uri) : NULL;
}

static bool has_tls(GUri *uri)
{
    return g_str_equal(g_uri_get_scheme(uri), "https");
}

static int port_of(GUri *uri)
{
    return g_uri_get_port(uri) >= 0 ? g_uri_get_port(uri) : has_tls(uri) ? 443 : 80;
}

/* With a user name in it, libcurl might find another host in the URL than GLib does. */
static bool is_same_server(GUri *named, GUri *other)
{
    return has_tls(named) == has_tls(other) && port_of(named) == port_of(other) &&
           !g_uri_get_userinfo(other) &&
           g_ascii_strcasecmp(g_uri_get_host(named), g_uri_get_host(other)) == 0;
}

/* A proxy would reach its own machine under such a name, whatever no_proxy says. */
static bool is_loopback(GUri *uri)
{
    return g_regex_match_simple("^((.*\\.)?localhost\\.?|127(\\.\\d+){3}|0\\.0\\.0\\.0|::1?)$",
                                g_uri_get_host(uri), G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static char *credentials_of(const struct download *request)
{
    if (!request->login)
        return request->token ? g_strconcat("Bearer ", request->token, NULL) : NULL;
    g_autofree char *code = g_base64_encode((const guchar *)request->login, strlen(request->login));
    return g_strconcat("Basic ", code, NULL);
}

/* `transfer` has no credentials yet, and goes to the server that the user named. */
static Response *ask_named_server(struct download *request, struct transfer transfer, GUri *uri,
                                  GError **error)
{
    g_autofree char *credentials = credentials_of(request);
    bool is_verified = has_tls(uri) && !transfer.trusts_any_certificate;
    bool is_private = is_verified || transfer.avoids_proxy;
    if (!request->has_asked && !(request->login && is_private)) {
        g_autoptr(Response) first = transfer_run(&transfer, error);
        if (!first || !credentials || first->status == 200)
            return g_steal_pointer(&first);
        if (!first->asks_for_token) {
            transfer.credentials = credentials;
            return request->login ? transfer_run(&transfer, error) : g_steal_pointer(&first);
        }
        if (!is_private) {
            /* It may have been a proxy that asked, so start again without one. */
            transfer.avoids_proxy = true;
            Response *direct = ask_named_server(request, transfer, uri, error);
            if (!direct)
                g_prefix_error(error, "the token goes through a proxy only with https://, and "
                                      "without the proxy: ");
            return direct;
        }
        request->has_asked = true;
    }
    transfer.avoids_proxy |= !is_verified;
    transfer.credentials = credentials;
    return transfer_run(&transfer, error);
}

static const char *advice_for(const struct download *request, const Response *response,
                              bool is_named_server)
{
    if (response->status != 401)
        return "";
    if (!is_named_server)
        return "; it was reached by a redirect, and gets no token unless you give its own URL";
    if (request->login)
        return "; check the password in the URL";
    if (response->asks_for_token)
        return "; set NPROF_TOKEN or NPROF_TOKEN_FILE to its token";
    return "; it is not nprof's, so put its user and password in the URL";
}

static void refuse(const Response *response, const char *advice, GError **error)
{
    const char *body = response->body->str;
    g_autofree char *line = g_strndup(body, MIN(strcspn(body, "\r\n"), MAX_QUOTED_BYTES));
    g_autofree char *quoted = g_strescape(*line == '<' ? "" : line, "\"");
    fail(error, "the server answered %ld%s%s%s", response->status, *quoted ? ": " : "", quoted,
         advice);
}

GBytes *download(struct download *request, GError **error)
{
    g_autoptr(GUri) named = parse_http_url(request->url);
    g_autofree char *url = g_strdup(request->url);
    gint64 deadline = g_get_monotonic_time() + request->timeout * G_TIME_SPAN_SECOND;
    for (int redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
        g_autoptr(GUri) uri = parse_http_url(url);
        if (!uri) {
            fail(error, "it leads to a URL that is not http:// or https://");
            return NULL;
        }
        bool is_named_server = is_same_server(named, uri);
        struct transfer transfer = {
            .url = url,
            .socket_path = is_named_server ? request->socket_path : NULL,
            .question = request->question,
            .deadline = deadline,
            .avoids_proxy = is_loopback(uri),
            .trusts_any_certificate = is_named_server && request->trusts_any_certificate,
        };
        g_autoptr(Response) response = is_named_server
                                           ? ask_named_server(request, transfer, uri, error)
                                           : transfer_run(&transfer, error);
        if (!response)
            return NULL;
        if (response->status == 200)
            return g_string_free_to_bytes(g_steal_pointer(&response->body));
        if (!response->location) {
            refuse(response, advice_for(request, response, is_named_server), error);
            return NULL;
        }
        g_free(url);
        url = g_steal_pointer(&response->location);
    }
    fail(error, "it redirects more than %d times", MAX_REDIRECTS);
    return NULL;
}
