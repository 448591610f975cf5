#include "endpoint/http/routes.h"

#include "base/file.h"
#include "endpoint/http/group_capture.h"
#include "endpoint/http/process_group.h"
#include "endpoint/http/tool.h"
#include "format/command_line.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DEFAULT_DURATION (30 * SECOND)
#define LONGEST_DURATION (300 * SECOND)
#define JSON_TYPE "application/json"

struct request {
    struct exchange *exchange;
    bool is_post;
    bool is_under_debug;     /* where clients expect what Go's net/http/pprof gives */
    const char *name;        /* the last word of the route */
    pid_t process;           /* from /processes/PID, or 0 */
    char id[LIVE_NAME_SIZE]; /* from /profiles/ID, and in the folder */
};

/* Not strtod, which follows the host's locale. Returns 0 for a bad one. */
static int64_t parse_duration(const char *text)
{
    uint64_t whole = 0;
    if (*text != '.' && (!text_read_number(&text, 10, &whole) || whole > LONGEST_DURATION / SECOND))
        return 0;
    int64_t duration = whole * SECOND, place = SECOND;
    for (text += *text == '.'; *text >= '0' && *text <= '9'; text++)
        duration += (*text - '0') * (place /= 10);
    return *text || duration > LONGEST_DURATION ? 0 : duration;
}

static bool is_known_scraper(const struct exchange *exchange)
{
    static const char *const products[] = {"Alloy", "GrafanaAgent", "conprof" /* Parca */};
    const char *agent = request_header(exchange, "User-Agent");
    for (size_t i = 0; agent && i < ARRAY_SIZE(products); i++)
        if (strncmp(agent, products[i], strlen(products[i])) == 0)
            return true;
    return false;
}

/* A scraper asks all the time and keeps what it gets, so it must take neither a person's turn nor
 * room in the folder. It is known by its name, or by asking for one of the two usual routes with no
 * Accept header, which curl, browsers and nprof all send. */
static void adapt_to_client(const struct request *request, struct group_capture_options *options)
{
    const char *accepted = request_header(request->exchange, "Accept");
    bool is_allocs = strcmp(request->name, "allocs") == 0;
    options->wants_proto = accepted && strstr(accepted, "protobuf");
    options->is_exclusive = options->duration != 0;
    if (!request->is_under_debug)
        return;
    bool is_usual_route = is_allocs || options->kind == LIVE_CPU;
    bool is_scraper = is_known_scraper(request->exchange);
    options->is_exclusive &= !is_scraper && !is_usual_route;
    options->is_temporary = is_scraper || (is_usual_route && !accepted);
    options->needs_tool = is_scraper;
    if (is_scraper || is_allocs || !options->wants_proto)
        options->scrape_kind = !options->duration ? request->name
                               : is_allocs        ? "timed-allocs"
                                                  : "timed";
}

static void take_profile(const struct request *request, enum live_kind kind, int64_t duration)
{
    const char *seconds = request_parameter(request->exchange, "seconds");
    if (seconds && !(duration = parse_duration(seconds)))
        return answer_line(request->exchange, MHD_HTTP_BAD_REQUEST,
                           "seconds must be a number above 0 and up to 300");
    struct group_capture_options options = {request->process, kind, .duration = duration};
    adapt_to_client(request, &options);
    group_capture_start(request->exchange, &options);
}

static void get_cpu(const struct request *request)
{
    take_profile(request, LIVE_CPU, DEFAULT_DURATION);
}

static void get_wall(const struct request *request)
{
    take_profile(request, LIVE_WALL, DEFAULT_DURATION);
}

static void get_heap(const struct request *request)
{
    take_profile(request, LIVE_HEAP, 0);
}

/* Scrapers ask every target for these. */
static void get_empty(const struct request *request)
{
    if (!request->is_under_debug)
        return answer_line(request->exchange, MHD_HTTP_NOT_FOUND, "nprof does not measure this");
    tool_begin(request->exchange, BINARY_TYPE, "scrape");
    tool_add_word(request->exchange, request->name);
}

static bool is_list_of_addresses(int body)
{
    char block[4096];
    ssize_t size;
    for (off_t done = 0; (size = pread(body, block, sizeof block - 1, done)) > 0; done += size) {
        block[size] = '\0';
        if (strspn(block, "0123456789abcdefABCDEFxX+ \r\n") != (size_t)size)
            return false;
    }
    return true;
}

/* Perl pprof asks for names next, and does not say whose. */
static pid_t last_profiled(const struct server *server)
{
    pid_t process = server->last_process;
    return process && process_group_has(server->endpoint, process) ? process : getpid();
}

static void look_up_symbols(const struct request *request)
{
    struct exchange *exchange = request->exchange;
    /* Clients only want to know that there are some. */
    if (!request->is_post)
        return answer_line(exchange, MHD_HTTP_OK, "num_symbols: 1");
    if (!is_list_of_addresses(exchange->body))
        return answer_line(exchange, MHD_HTTP_BAD_REQUEST, "expected 0xADDRESS+0xADDRESS...");
    pid_t process = request->process ? request->process : last_profiled(exchange->server);
    int error = write_to_memory(&exchange->body, "\n", 1);
    if (error || (error = copy_to_memory(&exchange->body, proc_path(process, "maps").text)))
        return answer_file(exchange, TEXT_TYPE, -error);
    char program[PATH_MAX];
    program_of_process(process, program);
    tool_begin(exchange, TEXT_TYPE, "symbols");
    tool_add_word(exchange, program);
}

static void get_command_line(const struct request *request)
{
    char line[16384], masked[sizeof line];
    pid_t process = request->process ? request->process : getpid();
    size_t length = file_read_start(proc_path(process, "cmdline").text, line, sizeof line);
    while (length && !line[length - 1])
        length--;
    length = command_line_mask_packed(masked, sizeof masked, line, length, '\0');
    answer_bytes(request->exchange, TEXT_TYPE, masked, length);
}

static void list_processes(const struct request *request)
{
    pid_t members[MAX_MEMBERS];
    char json[MAX_MEMBERS * 24];
    struct text text = TEXT_IN(json);
    size_t count = process_group_list(request->exchange->endpoint, members);
    for (size_t i = 0; i < count; i++) {
        text_add(&text, i ? ",\n" : "[\n", "{\"pid\": ");
        text_add_decimal(&text, members[i]);
        text_add(&text, "}");
    }
    text_add(&text, "\n]\n");
    answer_bytes(request->exchange, JSON_TYPE, json, text.length);
}

static void list_profiles(const struct request *request)
{
    char *json = live_folder_describe(&request->exchange->endpoint->folder);
    if (json)
        answer_bytes(request->exchange, JSON_TYPE, json, strlen(json));
    free(json);
}

static void get_stored(const struct request *request)
{
    answer_profile(request->exchange, request->id);
}

static void draw_stored(const struct request *request)
{
    char path[PATH_MAX];
    live_folder_join(&request->exchange->endpoint->folder, request->id, path);
    tool_begin(request->exchange, "text/html; charset=utf-8", "-html");
    tool_add_word(request->exchange, path);
}

static void get_index(const struct request *request);

enum scope {
    AT_ROOT,
    UNDER_PPROF, /* [/processes/PID][/debug]/pprof */
    UNDER_ID     /* /profiles/ID */
};

static const struct route {
    enum scope scope;
    const char *path, *methods;
    void (*handle)(const struct request *request);
    const char *help;
} routes[] = {
    {UNDER_PPROF, "/profile", "GET", get_cpu, "?seconds=N: CPU time"},
    {UNDER_PPROF, "/wall", "GET", get_wall, "?seconds=N: wall-clock time"},
    {UNDER_PPROF, "/heap", "GET", get_heap,
     ": the heap; with ?seconds=N, what is new in that time"},
    {UNDER_PPROF, "/allocs", "GET", get_heap, ": the same, opened on all that was allocated"},
    {UNDER_PPROF, "/symbol", "GET, HEAD, POST", look_up_symbols, ": names for addresses"},
    {UNDER_PPROF, "/cmdline", "GET, HEAD", get_command_line, ": the command line"},
    {AT_ROOT, "/processes", "GET, HEAD", list_processes, ": ids for /processes/PID/pprof/..."},
    {AT_ROOT, "/profiles", "GET, HEAD", list_profiles, ": the stored profiles"},
    {UNDER_ID, "/capture", "GET, HEAD", get_stored, ": one of them"},
    {UNDER_ID, "/flamegraph", "GET, HEAD", draw_stored, ": its page"},
    /* Go pprof asks here after /pprof/wall. */
    {AT_ROOT, "/symbolz", "GET, HEAD, POST", look_up_symbols, NULL},
    {UNDER_PPROF, "/block", "GET", get_empty, NULL},
    {UNDER_PPROF, "/goroutine", "GET", get_empty, NULL},
    {UNDER_PPROF, "/mutex", "GET", get_empty, NULL},
    {AT_ROOT, "", "GET, HEAD", get_index, NULL},
    {UNDER_PPROF, "", "GET, HEAD", get_index, NULL},
};

static void get_index(const struct request *request)
{
    static const char *const prefixes[] = {
        [AT_ROOT] = "", [UNDER_PPROF] = "/debug/pprof", [UNDER_ID] = "/profiles/ID"};
    char page[1024];
    struct text text = TEXT_IN(page);
    for (const struct route *route = routes; route->help; route++)
        text_add(&text, prefixes[route->scope], route->path, route->help, "\n");
    answer_bytes(request->exchange, TEXT_TYPE, page, text.length);
}

static bool take(const char **path, const char *start)
{
    bool matches = strncmp(*path, start, strlen(start)) == 0;
    *path += matches ? strlen(start) : 0;
    return matches;
}

/* Moves past the path's prefix. Returns what the prefix names but does not exist, or NULL. */
static const char *take_scope(const char **path, struct request *request, enum scope *scope)
{
    const struct endpoint *endpoint = request->exchange->endpoint;
    uint64_t process = 0;
    if (strcmp(*path, "/processes/") != 0 && take(path, "/processes/") &&
        (!text_read_number(path, 10, &process) || process > INT_MAX ||
         !process_group_has(endpoint, process)))
        return "process in this service";
    request->process = process;
    request->is_under_debug = take(path, "/debug/pprof");
    *scope = request->is_under_debug || take(path, "/pprof") ? UNDER_PPROF : AT_ROOT;
    if (*scope == UNDER_PPROF || strcmp(*path, "/profiles/") == 0 || !take(path, "/profiles/"))
        return NULL;

    *scope = UNDER_ID;
    size_t length = strcspn(*path, "/");
    struct text id = TEXT_IN(request->id);
    text_add_bytes(&id, *path, length);
    *path += length;
    char file[PATH_MAX];
    return live_folder_find(&endpoint->folder, request->id, file) ? NULL : "capture";
}

static const struct route *find_route(enum scope scope, const char *path)
{
    for (const struct route *route = routes; route < routes + ARRAY_SIZE(routes); route++) {
        const char *rest = path;
        if (route->scope == scope && take(&rest, route->path) && (!*rest || !strcmp(rest, "/")))
            return route;
    }
    return NULL;
}

void routes_handle(struct exchange *exchange, const char *method, const char *path)
{
    struct request request = {exchange, .is_post = strcmp(method, "POST") == 0};
    enum scope scope;
    const char *unknown = take_scope(&path, &request, &scope);
    const struct route *route = unknown ? NULL : find_route(scope, path);
    bool is_known_method = request.is_post || !strcmp(method, "GET") || !strcmp(method, "HEAD");
    if (!route) {
        answer_line(exchange, MHD_HTTP_NOT_FOUND, "there is no such ",
                    unknown ? unknown : "route; see /debug/pprof/");
    } else if (!is_known_method || !strstr(route->methods, method)) {
        answer_line(exchange, MHD_HTTP_METHOD_NOT_ALLOWED, "this route takes ", route->methods);
        answer_header(exchange, "Allow", route->methods);
    } else {
        request.name = route->path + (route->path[0] == '/');
        route->handle(&request);
    }
}
