/* One connection, which carries one request and its answer. */
#pragma once

#include "endpoint/http_module.h"

#include <microhttpd.h>
#include <sys/types.h>

#define TEXT_TYPE "text/plain; charset=utf-8"
#define BINARY_TYPE "application/octet-stream"

struct exchange {
    struct server *server;
    const struct endpoint *endpoint;
    struct MHD_Connection *connection; /* NULL while the place is free */
    int64_t opened_at;
    int socket;
    int body; /* a file in memory, or 0 */
    size_t body_size;
    bool has_headers, is_authorized, is_whole, is_suspended, is_abandoned;

    /* It is suspended while it has either. The tool follows a capture that needs it. */
    struct group_capture *capture;
    struct tool_run *tool;

    /* For headers: the capture in the answer, and the processes that are missing from it. */
    char id[LIVE_NAME_SIZE], missing[256];
    unsigned status;
    struct MHD_Response *response;
};

enum {
    MAX_AUTHORIZED = 32,
    MAX_UNAUTHORIZED = 32,
    /* The rest is for connections that are being closed. At its limit libmicrohttpd stops
     * accepting, and a good client would wait behind all the others. */
    MAX_CONNECTIONS = MAX_AUTHORIZED + MAX_UNAUTHORIZED + 32
};

/* All that the endpoint remembers between requests. One thread uses it. */
struct server {
    const struct endpoint *endpoint;
    struct MHD_Daemon *daemon;
    struct exchange exchanges[MAX_CONNECTIONS];
    pid_t last_process; /* whose addresses were last sent without names, or 0 */
};

/* Those in use: for (e = NULL; (e = exchange_next(server, e));). */
struct exchange *exchange_next(struct server *server, struct exchange *previous);

/* Each of these sets the answer. The first joins its strings into a line. */
void answer_strings(struct exchange *exchange, unsigned status, const char *const *strings);
#define answer_line(exchange, status, ...)                                                         \
    answer_strings(exchange, status, (const char *const[]){__VA_ARGS__, NULL})
void answer_bytes(struct exchange *exchange, const char *type, const char *bytes, size_t size);
/* Takes over the descriptor, which may be minus an error number. */
void answer_file(struct exchange *exchange, const char *type, int file);
/* With a stored profile, which may be in the middle of being written. */
void answer_profile(struct exchange *exchange, const char *id);

/* Adds to the answer, if there is one. */
void answer_header(struct exchange *exchange, const char *name, const char *value);

/* These give NULL for what the request lacks. */
const char *request_header(const struct exchange *exchange, const char *name);
const char *request_parameter(const struct exchange *exchange, const char *name);

/* Appends the file at `path` to `*memory`, a file in memory that is made if it is 0. Returns 0 or
 * an error number. */
int copy_to_memory(int *memory, const char *path);
int write_to_memory(int *memory, const void *bytes, size_t size);
