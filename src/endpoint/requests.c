#include "endpoint/requests.h"

#include "base/descriptor.h"
#include "base/hot.h"
#include "base/memory.h"
#include "base/signal_set.h"
#include "endpoint/protocol.h"
#include "profiler/live/always_on.h"
#include "profiler/live/captures.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#define REQUEST_TIMEOUT SECOND

enum {
    BACKLOG = 16,
    MAX_SIDE_BY_SIDE = 7,
    MAX_CLIENTS = MAX_SIDE_BY_SIDE + 2 /* and the exclusive capture, and a new request */
};

struct client {
    struct descriptor socket;
    struct capturer *capturer; /* NULL unless its capture is running */
    struct process_request request;
    struct process_reply reply;
};

LARGE static struct {
    struct descriptor listener;
    struct client clients[MAX_CLIENTS];
    struct capturer *capturers[MAX_SIDE_BY_SIDE]; /* large, so mapped on first use, for good */
} requests;

/* The host may move or close a descriptor at any time, so each use is one call under its lock. */
static long call_on(struct descriptor *socket, long call, const void *a, long b, long c)
{
    BLOCK_SIGNALS(saved);
    HOLD(&socket->lock);
    struct stat status;
    return descriptor_check(socket, &status) ? system_call(call, socket->number, a, b, c) : -EBADF;
}

/* Closes it if `file` is negative. */
static void replace(struct descriptor *socket, int file)
{
    BLOCK_SIGNALS(saved);
    HOLD(&socket->lock);
    descriptor_close(socket);
    if (file >= 0)
        descriptor_adopt(socket, file);
}

int requests_listen(const char *group_key)
{
    /* A forked child has none of its parent's captures. */
    for (size_t i = 0; i < MAX_CLIENTS; i++)
        if (requests.clients[i].capturer) /* so that no page is copied for nothing */
            requests.clients[i].capturer = NULL;
    struct descriptor *listener = &requests.listener;
    struct sockaddr_un address;
    socklen_t length = process_socket_address(group_key, current_process_id(), &address);
    int file = system_call(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    replace(listener, file);
    long result = file < 0 ? file : call_on(listener, SYS_bind, &address, length, 0);
    if (result < 0 || (result = call_on(listener, SYS_listen, (void *)BACKLOG, 0, 0)) < 0)
        replace(listener, -1);
    return -result;
}

static struct pollfd watch(const struct descriptor *socket)
{
    int number = socket->number;
    return (struct pollfd){.fd = number ? number : -1, .events = POLLIN};
}

static void wait_for(struct pollfd *files, size_t count, int64_t time)
{
    struct timespec timeout = time_to_timespec(time);
    /* It refuses more entries than RLIMIT_NOFILE, which a sandbox may set to 0. */
    if (system_call(SYS_ppoll, files, count, &timeout) == -EINVAL)
        system_call(SYS_ppoll, NULL, 0, &timeout);
}

static bool send_reply(struct client *client)
{
    return call_on(&client->socket, SYS_sendto, &client->reply, sizeof client->reply,
                   MSG_NOSIGNAL) > 0;
}

static void send_last_reply(struct client *client)
{
    if (!send_reply(client) && client->request.is_temporary && client->reply.id[0]) {
        char path[PATH_MAX];
        live_folder_join(&client->request.folder, client->reply.id, path);
        system_call(SYS_unlinkat, AT_FDCWD, path, 0);
    }
    replace(&client->socket, -1);
}

static void end_capture(struct client *client)
{
    client->reply.error = profiler_stop(capturer_find(client->capturer, client->reply.id),
                                        END_WITH_LAST_WRITE, &client->reply.has_samples);
    client->capturer = NULL;
    send_last_reply(client);
}

void requests_close(void)
{
    for (size_t i = 0; i < MAX_CLIENTS; i++)
        if (requests.clients[i].capturer)
            end_capture(&requests.clients[i]);
    replace(&requests.listener, -1);
}

static int dump_heap(const struct live_folder *folder, char id[LIVE_NAME_SIZE])
{
    char path[PATH_MAX];
    live_new_id(LIVE_HEAP, true, time_now(CLOCK_REALTIME), id);
    live_folder_join(folder, id, path);
    return always_on_dump_heap(path);
}

static int start_on(struct capturer *capturer, struct client *client)
{
    struct profiler_options options = live_settings()->options;
    options.kind = client->request.kind;
    int error = capturer_start(capturer, &options, &client->request.folder, client->reply.id);
    client->capturer = error ? NULL : capturer;
    return error;
}

static int start_capture(struct client *client)
{
    if (client->request.is_exclusive)
        return start_on(&shared_capturer, client);
    int error = EBUSY;
    for (size_t i = 0; i < MAX_SIDE_BY_SIDE && error == EBUSY; i++) {
        if (!requests.capturers[i])
            requests.capturers[i] = memory_map(sizeof(struct capturer));
        error = requests.capturers[i] ? start_on(requests.capturers[i], client) : ENOMEM;
    }
    return error;
}

static void handle_request(struct client *client)
{
    const struct process_request *request = &client->request;
    struct process_reply *reply = &client->reply;
    *reply = (struct process_reply){.has_samples = true};
    reply->error =
        request->is_instant ? dump_heap(&request->folder, reply->id) : start_capture(client);
    if (client->capturer)
        send_reply(client);
    else
        send_last_reply(client);
}

static bool is_trusted_peer(int file)
{
    struct ucred peer = {.uid = -1};
    socklen_t length = sizeof peer;
    return system_call(SYS_getsockopt, file, SOL_SOCKET, SO_PEERCRED, &peer, &length) == 0 &&
           (peer.uid == 0 || peer.uid == geteuid());
}

static bool receive_request(struct client *client, int64_t time)
{
    int file = call_on(&requests.listener, SYS_accept4, NULL, 0, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (file < 0) {
        wait_for(NULL, 0, time); /* the host may have used up its descriptors */
        return false;
    }
    bool is_trusted = is_trusted_peer(file);
    replace(&client->socket, file);
    struct pollfd input = watch(&client->socket);
    wait_for(&input, 1, is_trusted ? REQUEST_TIMEOUT : 0);
    struct process_request *request = &client->request;
    return is_trusted &&
           call_on(&client->socket, SYS_recvfrom, request, sizeof *request, MSG_TRUNC) ==
               sizeof *request &&
           request->kind < LIVE_KIND_COUNT &&
           memchr(request->folder.path, 0, sizeof request->folder.path);
}

void requests_serve(int64_t time)
{
    struct pollfd files[1 + MAX_CLIENTS] = {watch(&requests.listener)};
    size_t count = 1;
    for (size_t i = 0; i < MAX_CLIENTS; i++)
        if (requests.clients[i].capturer)
            files[count++] = watch(&requests.clients[i].socket);
    wait_for(files, count, time);

    struct client *newcomer = NULL;
    for (struct client *client = requests.clients; client < requests.clients + MAX_CLIENTS;
         client++) {
        char byte;
        if (client->capturer && call_on(&client->socket, SYS_recvfrom, &byte, 1, 0) != -EAGAIN)
            end_capture(client);
        if (!newcomer && !client->capturer)
            newcomer = client;
    }
    if (!files[0].revents || !newcomer)
        return;
    if (receive_request(newcomer, time))
        handle_request(newcomer);
    else
        replace(&newcomer->socket, -1);
}
