/* The endpoint's one loop: it runs libmicrohttpd, keeps the limits, and waits for slow answers. */
#include "base/kernel/system.h"
#include "endpoint/http/group_capture.h"
#include "endpoint/http/routes.h"
#include "endpoint/http/token.h"
#include "endpoint/http/tool.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

/* For a whole request, however it is dripped. */
#define REQUEST_TIMEOUT (10 * SECOND)
#define LONGEST_WAIT (250 * MILLISECOND)

enum {
    MAX_BODY = 4 << 20, /* 200,000 addresses */
    IDLE_SECONDS = 10
};

static void abandon(struct exchange *exchange)
{
    exchange->is_abandoned = true;
    shutdown(exchange->socket, SHUT_RDWR);
}

static size_t count_connections(struct server *server, bool is_authorized)
{
    size_t count = 0;
    for (struct exchange *exchange = NULL; (exchange = exchange_next(server, exchange));)
        count += !exchange->is_abandoned && exchange->is_authorized == is_authorized;
    return count;
}

/* So that clients without the token cannot keep out one that has it. */
static void drop_oldest_unauthorized(struct server *server)
{
    struct exchange *oldest = NULL;
    for (struct exchange *exchange = NULL; (exchange = exchange_next(server, exchange));)
        if (!exchange->is_authorized && !exchange->is_abandoned &&
            (!oldest || exchange->opened_at < oldest->opened_at))
            oldest = exchange;
    if (oldest)
        abandon(oldest);
}

static void note_connection(void *pointer, struct MHD_Connection *connection, void **context,
                            enum MHD_ConnectionNotificationCode event)
{
    struct server *server = pointer;
    struct exchange *exchanges = server->exchanges;
    struct exchange *exchange = *context;
    if (event == MHD_CONNECTION_NOTIFY_CLOSED && exchange) {
        if (exchange->body)
            close(exchange->body);
        if (exchange->response)
            MHD_destroy_response(exchange->response);
        exchange->connection = NULL;
    }
    for (size_t i = 0; event == MHD_CONNECTION_NOTIFY_STARTED && i < MAX_CONNECTIONS; i++) {
        if (exchanges[i].connection)
            continue;
        const union MHD_ConnectionInfo *details =
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD);
        int64_t now = time_now(CLOCK_MONOTONIC);
        exchanges[i] = (struct exchange){server, server->endpoint, connection, now,
                                         .socket = details->connect_fd};
        *context = &exchanges[i];
        if (count_connections(server, false) > MAX_UNAUTHORIZED)
            drop_oldest_unauthorized(server);
        break;
    }
}

static void check_headers(struct exchange *exchange)
{
    const char *length = request_header(exchange, "Content-Length");
    exchange->has_headers = true;
    exchange->is_authorized = token_is_right(exchange);
    if (!exchange->is_authorized) {
        answer_line(exchange, MHD_HTTP_UNAUTHORIZED, "the token is missing or wrong");
        answer_header(exchange, "WWW-Authenticate", "Basic realm=\"nprof\"");
    } else if (count_connections(exchange->server, true) > MAX_AUTHORIZED) {
        answer_line(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "32 requests are under way already");
    } else if (length && strtoull(length, NULL, 10) > MAX_BODY) {
        answer_line(exchange, MHD_HTTP_CONTENT_TOO_LARGE, "a body can have 4 MiB");
    }
}

static enum MHD_Result send_answer(struct exchange *exchange)
{
    if (exchange->id[0])
        answer_header(exchange, "X-Profile-Id", exchange->id);
    if (exchange->missing[0])
        answer_header(exchange, "X-Profile-Missing", exchange->missing);
    return exchange->response
               ? MHD_queue_response(exchange->connection, exchange->status, exchange->response)
               : MHD_NO;
}

static enum MHD_Result handle(void *unused, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, void **state)
{
    (void)unused, (void)version, (void)state;
    struct exchange *exchange =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    if (!exchange || exchange->is_abandoned)
        return MHD_NO;
    if (!exchange->has_headers) {
        check_headers(exchange);
        return exchange->status ? send_answer(exchange) : MHD_YES;
    }
    if (*upload_size) {
        exchange->body_size += *upload_size;
        bool is_kept = exchange->body_size <= MAX_BODY &&
                       write_to_memory(&exchange->body, upload, *upload_size) == 0;
        *upload_size = 0;
        return is_kept ? MHD_YES : MHD_NO;
    }
    if (!exchange->is_whole) {
        exchange->is_whole = true;
        routes_handle(exchange, method, path);
    }
    if (!exchange->capture && !exchange->tool)
        return send_answer(exchange);
    exchange->is_suspended = true;
    MHD_suspend_connection(connection);
    return MHD_YES;
}

/* Moves a suspended exchange on. `waits` are its client, and its capture or tool, with what the
 * last poll found. Returns when it next needs a look. */
static int64_t advance(struct exchange *exchange, struct pollfd waits[2], int64_t now)
{
    exchange->is_abandoned |= waits[0].revents != 0;
    bool has_tool_ended = exchange->tool && waits[1].revents;
    if (exchange->capture && *exchange->endpoint->must_end && exchange->is_abandoned)
        group_capture_cancel(exchange);
    int64_t due = exchange->capture ? group_capture_advance(exchange) : INT64_MAX;
    if (exchange->tool && (exchange->is_abandoned || has_tool_ended))
        tool_finish(exchange);
    int work = exchange->capture ? group_capture_descriptor(exchange->capture)
               : exchange->tool  ? tool_advance(exchange)
                                 : -1;
    exchange->is_suspended = exchange->capture || exchange->tool;
    bool has_client = exchange->is_suspended && !exchange->is_abandoned;
    waits[0] = (struct pollfd){has_client ? exchange->socket : -1, .events = POLLRDHUP};
    waits[1] = (struct pollfd){work, .events = POLLIN};
    if (exchange->is_suspended)
        return due;
    MHD_resume_connection(exchange->connection);
    return now;
}

/* Returns when it next needs to run. */
static int64_t run_once(struct server *server, struct pollfd *waits)
{
    MHD_run(server->daemon);
    int64_t now = time_now(CLOCK_MONOTONIC), next = now + LONGEST_WAIT;
    for (struct exchange *exchange = NULL; (exchange = exchange_next(server, exchange));) {
        if (!exchange->is_whole && !exchange->is_abandoned &&
            now - exchange->opened_at > REQUEST_TIMEOUT)
            abandon(exchange);
        int64_t due = exchange->is_suspended
                          ? advance(exchange, waits + 1 + 2 * (exchange - server->exchanges), now)
                          : INT64_MAX;
        next = due < next ? due : next;
    }
    MHD_UNSIGNED_LONG_LONG milliseconds;
    if (MHD_get_timeout(server->daemon, &milliseconds) == MHD_YES && milliseconds == 0)
        next = now;
    return next;
}

static void wait_for_work(struct pollfd *waits, size_t count, int64_t deadline)
{
    int64_t left = deadline - time_now(CLOCK_MONOTONIC);
    struct timespec timeout = time_to_timespec(left > 0 ? left : 0);
    /* ppoll refuses more entries than RLIMIT_NOFILE, and counts the unused ones too. */
    while (waits[count - 1].fd < 0)
        count--;
    if (ppoll(waits, count, &timeout, NULL) < 0 && errno == EINVAL)
        ppoll(NULL, 0, &timeout, NULL);
}

static void run(struct server *server)
{
    struct pollfd waits[1 + 2 * MAX_CONNECTIONS] = {
        {MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd,
         .events = POLLIN}};
    for (size_t i = 1; i < ARRAY_SIZE(waits); i++)
        waits[i].fd = -1;
    while (!*server->endpoint->must_end)
        wait_for_work(waits, ARRAY_SIZE(waits), run_once(server, waits));

    MHD_quiesce_daemon(server->daemon);
    for (struct exchange *exchange = NULL; (exchange = exchange_next(server, exchange));)
        abandon(exchange);
    run_once(server, waits);
    MHD_stop_daemon(server->daemon);
}

static void serve(const struct endpoint *endpoint, int listener)
{
    struct server *server = calloc(1, sizeof *server);
    if (!server)
        return;
    server->endpoint = endpoint;
    /* The Date header would take libc's lock for time zones, which a fork does not release. */
    server->daemon = MHD_start_daemon(
        MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | MHD_USE_SUPPRESS_DATE_NO_CLOCK, 0, NULL, NULL,
        handle, NULL, MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_CONNECTION_LIMIT,
        MAX_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, MHD_OPTION_NOTIFY_CONNECTION,
        note_connection, server, MHD_OPTION_SIGPIPE_HANDLED_BY_APP, 1, MHD_OPTION_END);
    if (server->daemon)
        run(server);
    free(server);
}

__attribute__((visibility("default")))
const struct endpoint_module nprof_endpoint_1 = {tool_prepare, serve};
