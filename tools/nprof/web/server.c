#include "web/server.h"

#include "profile/diagnostics.h"
#include "web/browser.h"
#include "web/listener.h"
#include "web/page/page.h"
#include "web/page/page_graph.h"

#include <dlfcn.h>
#include <glib-unix.h>
#include <microhttpd.h>
#include <signal.h>

/* Loaded only for -http: with GnuTLS, which it brings, it takes a quarter of nprof's start-up. */
#define LIBRARY_NAME "libmicrohttpd.so.12"
#define MHD(name) ((__typeof__(MHD_##name) *)dlsym(library, "MHD_" #name))
static void *library;

enum {
    MOST_CONNECTIONS = 64, /* a browser opens up to six */
    IDLE_SECONDS = 30,
};

struct server {
    const struct report_request *request;
    const Listener *listener;
    const Page *page;
};

static enum MHD_Result respond(struct MHD_Connection *connection, unsigned status, const char *type,
                               const void *body, size_t size)
{
    struct MHD_Response *response =
        MHD(create_response_from_buffer)(size, (void *)body, MHD_RESPMEM_MUST_COPY);
    if (!response)
        return MHD_NO;
    MHD(add_response_header)(response, "Content-Type", type);
    MHD(add_response_header)(response, "Cache-Control", "no-store");
    MHD(add_response_header)(response, "X-Content-Type-Options", "nosniff");
    /* The page carries the rest of its policy. This part works only as a header. */
    MHD(add_response_header)(response, "Content-Security-Policy", "frame-ancestors 'self'");
    enum MHD_Result result = MHD(queue_response)(connection, status, response);
    MHD(destroy_response)(response);
    return result;
}

static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned status, const char *why)
{
    return respond(connection, status, "text/plain; charset=utf-8", why, strlen(why));
}

static const char *header_of(struct MHD_Connection *connection, const char *name)
{
    return MHD(lookup_connection_value)(connection, MHD_HEADER_KIND, name);
}

static bool read_number(const char *text, guint64 least, guint64 most, guint64 *number)
{
    return text && g_ascii_string_to_unsigned(text, 10, least, most, number, NULL);
}

static bool read_argument(struct MHD_Connection *connection, const char *name, guint64 most,
                          guint64 *number)
{
    return read_number(MHD(lookup_connection_value)(connection, MHD_GET_ARGUMENT_KIND, name), 0,
                       most, number);
}

static enum MHD_Result send_graph(const struct server *server, struct MHD_Connection *connection,
                                  const GByteArray *values)
{
    guint64 type, total, own_code;
    if (!read_argument(connection, "type", server->request->profile->sample_types->len - 1,
                       &type) ||
        !read_argument(connection, "own", 1, &own_code) ||
        !read_argument(connection, "total", INT64_MAX, &total))
        return refuse(connection, MHD_HTTP_BAD_REQUEST, "An argument is wrong.\n");
    struct graph_part part = {type, (int64_t)total, own_code, server->page->order,
                              (void *)values->data};
    g_autoptr(json_t) graph = describe_call_graph(server->request, &part);
    g_autofree char *text = json_print(graph);
    return respond(connection, MHD_HTTP_OK, "application/json", text, strlen(text));
}

/* Answers from the headers alone, or leaves `body` ready for a request that may go on. */
static enum MHD_Result begin(const struct server *server, struct MHD_Connection *connection,
                             const char *url, const char *method, void **body)
{
    if (!listener_accepts_host(server->listener, header_of(connection, "Host")))
        return refuse(connection, MHD_HTTP_FORBIDDEN,
                      "nprof does not answer to this host name. Use the address that it printed, "
                      "or start it with -http=NAME:PORT.\n");
    if (g_str_equal(url, "/") && (g_str_equal(method, "GET") || g_str_equal(method, "HEAD")))
        return respond(connection, MHD_HTTP_OK, "text/html; charset=utf-8",
                       g_bytes_get_data(server->page->html, NULL),
                       g_bytes_get_size(server->page->html));
    if (!g_str_equal(url, "/graph") || !g_str_equal(method, "POST"))
        return refuse(connection, MHD_HTTP_NOT_FOUND, "Not found.\n");

    if (g_strcmp0(MHD(lookup_connection_value)(connection, MHD_GET_ARGUMENT_KIND, "page"),
                  server->page->identity))
        return refuse(connection, MHD_HTTP_CONFLICT,
                      "nprof now serves another profile at this address. Reload the page.\n");

    /* A browser lets no other site send this type without asking first. */
    guint64 size = server->page->order->len * sizeof(double);
    if (g_strcmp0(header_of(connection, "Content-Type"), "application/octet-stream") ||
        header_of(connection, "Transfer-Encoding") ||
        !read_number(header_of(connection, "Content-Length"), size, size, &size))
        return refuse(connection, MHD_HTTP_BAD_REQUEST,
                      "The body is not a value for each sample.\n");
    *body = g_byte_array_new();
    return MHD_YES;
}

static enum MHD_Result answer(void *server, struct MHD_Connection *connection, const char *url,
                              const char *method, G_GNUC_UNUSED const char *version,
                              const char *upload, size_t *upload_size, void **body)
{
    if (!*body)
        return begin(server, connection, url, method, body);
    if (!*upload_size)
        return send_graph(server, connection, *body);
    g_byte_array_append(*body, (const guint8 *)upload, *upload_size);
    *upload_size = 0;
    return MHD_YES;
}

static void finish(G_GNUC_UNUSED void *server, G_GNUC_UNUSED struct MHD_Connection *connection,
                   void **body, G_GNUC_UNUSED enum MHD_RequestTerminationCode why)
{
    g_clear_pointer((GByteArray **)body, g_byte_array_unref);
}

static gboolean stop(gpointer loop)
{
    g_main_loop_quit(loop);
    return G_SOURCE_CONTINUE;
}

static void wait_until_stopped(const Listener *listener, bool opens_browser)
{
    g_autoptr(GMainLoop) loop = g_main_loop_new(NULL, false);
    guint interrupt = g_unix_signal_add(SIGINT, stop, loop);
    guint terminate = g_unix_signal_add(SIGTERM, stop, loop);
    warn_user("serving on %s (Ctrl-C stops)", listener->url);
    if (!listener->is_loopback)
        warn_user("anyone who can reach this address can read the profile and its source lines");
    g_autoptr(GError) error = NULL;
    if (opens_browser && !open_in_browser(listener->url, &error))
        warn_user("%s", error->message);
    g_main_loop_run(loop);
    g_source_remove(interrupt);
    g_source_remove(terminate);
}

bool serve_page(const struct report_request *request, G_GNUC_UNUSED FILE *output, GError **error)
{
    /* The first is the movable tarball's copy. */
    library = dlopen("nprof-" LIBRARY_NAME, RTLD_NOW) ?: dlopen(LIBRARY_NAME, RTLD_NOW);
    if (!library)
        return fail(error, "-http needs libmicrohttpd (%s); -html writes the same page to a file",
                    dlerror());
    g_autoptr(Listener) listener = listener_new(request->argument, error);
    g_autoptr(Page) page = listener ? page_new(request, PAGE_SERVED, error) : NULL;
    if (!page)
        return false;
    struct server server = {request, listener, page};
    /* One thread answers all requests, so only one at a time uses the profile. */
    struct MHD_Daemon *daemon = MHD(start_daemon)(
        MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, answer, &server,
        MHD_OPTION_LISTEN_SOCKET, g_socket_get_fd(listener->socket), MHD_OPTION_CONNECTION_LIMIT,
        (unsigned)MOST_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
        MHD_OPTION_NOTIFY_COMPLETED, finish, NULL, MHD_OPTION_END);
    if (!daemon)
        return fail(error, "cannot start the server on %s", listener->url);
    wait_until_stopped(listener, request->options->open_browser);
    MHD(quiesce_daemon)(daemon); /* leaves the socket for the listener to close */
    MHD(stop_daemon)(daemon);
    return true;
}
