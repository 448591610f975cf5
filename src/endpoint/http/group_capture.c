#include "endpoint/http/group_capture.h"

#include "base/kernel/system.h"
#include "endpoint/http/process_group.h"
#include "endpoint/http/tool.h"
#include "profiler/live/folder_limit.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

/* For a process that is stopped, or stuck on its disk. */
#define REPLY_TIMEOUT (5 * SECOND)
/* Parca waits for only 3 seconds beyond the time that it asked for. */
#define TEMPORARY_STOP_TIMEOUT (2 * SECOND)

enum stage {
    STARTING,
    RUNNING,
    STOPPING,
    DONE
};

struct member {
    pid_t process;
    int connection; /* open until it is DONE */
    enum stage stage;
    int64_t deadline; /* of this stage */
    bool is_missing;
    struct process_reply reply;
};

struct group_capture {
    struct group_capture_options options;
    int64_t start_time;
    int events; /* an epoll set of the connections */
    size_t count;
    struct member members[];
};

static void hang_up(struct member *member)
{
    if (member->stage != DONE)
        close(member->connection);
    member->stage = DONE;
}

/* A process that ends during its capture leaves a valid file, which its first reply has named. */
static void advance_member(struct member *member, const struct group_capture_options *options,
                           bool is_cancelled)
{
    int64_t now = time_now(CLOCK_MONOTONIC);
    int error = process_group_receive(member->connection, &member->reply);
    if (!error && member->stage == STARTING && options->duration && !member->reply.error) {
        member->stage = RUNNING;
        member->deadline = now + options->duration;
    } else if (error != EAGAIN) {
        return hang_up(member);
    }
    if (member->stage == RUNNING && (is_cancelled || now >= member->deadline)) {
        shutdown(member->connection, SHUT_WR);
        member->stage = STOPPING;
        member->deadline = now + (options->is_temporary ? TEMPORARY_STOP_TIMEOUT : REPLY_TIMEOUT);
    } else if (now >= member->deadline) {
        member->is_missing = true;
        hang_up(member);
    }
}

static void list_missing(const struct group_capture *capture, struct text list)
{
    for (size_t i = 0; i < capture->count; i++) {
        if (capture->members[i].is_missing) {
            text_add(&list, list.length ? ", " : "");
            text_add_decimal(&list, capture->members[i].process);
        }
    }
}

static const struct member *find_failure(const struct group_capture *capture)
{
    for (size_t i = 0; i < capture->count; i++)
        if (capture->members[i].reply.error)
            return &capture->members[i];
    return NULL;
}

static void answer_busy(struct exchange *exchange)
{
    answer_line(exchange, MHD_HTTP_CONFLICT, "another capture is running");
}

static void answer_failure(struct exchange *exchange, pid_t process, int error)
{
    char number[24];
    struct text text = TEXT_IN(number);
    text_add_decimal(&text, process);
    const char *cause = strerrordesc_np(error);
    if (error == EBUSY)
        answer_busy(exchange);
    else
        answer_line(exchange, MHD_HTTP_INTERNAL_SERVER_ERROR, "process ", number,
                    " cannot capture into ", exchange->endpoint->folder.path, ": ",
                    cause ? cause : "", " (see NPROF_DIR)");
}

/* Keeps the files that have samples, or else the first; none if `is_wanted` is false. */
static void drop_needless_files(struct group_capture *capture, const struct live_folder *folder,
                                bool is_wanted)
{
    bool has_any = !is_wanted;
    for (size_t i = 0; i < capture->count; i++)
        has_any |= capture->members[i].reply.has_samples;
    size_t kept = 0;
    for (size_t i = 0; i < capture->count; i++) {
        const struct member *member = &capture->members[i];
        char path[PATH_MAX];
        if (!live_folder_find(folder, member->reply.id, path))
            continue;
        if (is_wanted && (member->reply.has_samples || (!has_any && !kept)))
            capture->members[kept++] = *member;
        else
            unlink(path);
    }
    capture->count = kept;
}

static void answer_with_files(struct exchange *exchange, const struct group_capture *capture)
{
    const struct group_capture_options *options = &capture->options;
    const struct member *first = capture->members;
    if (capture->count == 1 && !options->needs_tool)
        answer_profile(exchange, first->reply.id);
    if (capture->count == 1 && !options->is_temporary) {
        exchange->server->last_process = first->process;
        memcpy(exchange->id, first->reply.id, sizeof exchange->id);
    }
    if (capture->count == 1 && !options->scrape_kind && !options->wants_proto)
        return;
    char path[PATH_MAX];
    tool_begin(exchange, BINARY_TYPE, options->scrape_kind ? "scrape" : "-proto");
    tool_add_word(exchange, options->scrape_kind ? options->scrape_kind : "");
    program_of_process(first->process, path);
    tool_add_word(exchange, path);
    for (const struct member *member = first; member < first + capture->count; member++) {
        live_folder_join(&exchange->endpoint->folder, member->reply.id, path);
        tool_add_word(exchange, path);
    }
    if (options->is_temporary)
        tool_remove_afterwards(exchange, capture->count);
}

static void finish(struct exchange *exchange)
{
    struct group_capture *capture = exchange->capture;
    exchange->capture = NULL;
    close(capture->events);
    list_missing(capture, TEXT_IN(exchange->missing));
    const struct live_folder *folder = &exchange->endpoint->folder;
    bool is_temporary = capture->options.is_temporary;
    const struct member *failure = find_failure(capture);
    if (failure)
        answer_failure(exchange, failure->process, failure->reply.error);
    bool is_answered = !failure && !exchange->is_abandoned;
    bool is_refused = failure && failure->reply.error == EBUSY;
    drop_needless_files(capture, folder, is_temporary ? is_answered : !is_refused);
    if (is_answered && !capture->count)
        answer_line(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "no process has answered");
    else if (is_answered)
        answer_with_files(exchange, capture);
    if (!is_temporary)
        live_folder_trim(folder, capture->start_time);
    free(capture);
}

static void add_member(struct group_capture *capture, const struct endpoint *endpoint,
                       pid_t process)
{
    const struct group_capture_options *options = &capture->options;
    struct process_request request = {options->kind, options->duration == 0, options->is_exclusive,
                                      options->is_temporary, endpoint->folder};
    int connection = process_group_send(endpoint, process, &request);
    struct member *member = &capture->members[capture->count++];
    *member = (struct member){process, connection, connection < 0 ? DONE : STARTING,
                              time_now(CLOCK_MONOTONIC) + REPLY_TIMEOUT,
                              .is_missing = connection < 0 && connection != -ESRCH};
    if (connection >= 0)
        epoll_ctl(capture->events, EPOLL_CTL_ADD, connection,
                  &(struct epoll_event){.events = EPOLLIN});
}

static bool has_exclusive_capture(struct server *server)
{
    for (struct exchange *other = NULL; (other = exchange_next(server, other));)
        if (other->capture && other->capture->options.is_exclusive && !other->is_abandoned)
            return true;
    return false;
}

void group_capture_start(struct exchange *exchange, const struct group_capture_options *options)
{
    const struct endpoint *endpoint = exchange->endpoint;
    if (options->is_exclusive && has_exclusive_capture(exchange->server))
        return answer_busy(exchange);
    pid_t processes[MAX_MEMBERS] = {options->process};
    size_t count = options->process ? 1 : process_group_list(endpoint, processes);
    int error = live_folder_make(&endpoint->folder);
    if (error)
        return answer_failure(exchange, getpid(), error);
    struct group_capture *capture = calloc(1, sizeof *capture + count * sizeof(struct member));
    if (!capture || (capture->events = epoll_create1(EPOLL_CLOEXEC)) < 0) {
        answer_failure(exchange, getpid(), errno);
        return free(capture);
    }
    capture->options = *options;
    capture->start_time = time_now(CLOCK_REALTIME) - MICROSECOND;
    for (size_t i = 0; i < count; i++)
        add_member(capture, endpoint, processes[i]);
    exchange->capture = capture;
}

int64_t group_capture_advance(struct exchange *exchange)
{
    struct group_capture *capture = exchange->capture;
    bool had_failed = find_failure(capture) != NULL;
    int64_t due = INT64_MAX;
    for (size_t i = 0; i < capture->count; i++) {
        struct member *member = &capture->members[i];
        if (member->stage != DONE)
            advance_member(member, &capture->options, had_failed || exchange->is_abandoned);
        if (member->stage != DONE && member->deadline < due)
            due = member->deadline;
    }
    if (due == INT64_MAX)
        finish(exchange);
    else if (!had_failed && find_failure(capture))
        due = 0; /* the others must be stopped */
    return due;
}

int group_capture_descriptor(const struct group_capture *capture)
{
    return capture->events;
}

void group_capture_cancel(struct exchange *exchange)
{
    for (size_t i = 0; i < exchange->capture->count; i++)
        hang_up(&exchange->capture->members[i]);
    finish(exchange);
}
