#include "endpoint/listener.h"

#include "base/hash.h"
#include "base/message.h"
#include "base/text.h"
#include "endpoint/address.h"
#include "endpoint/http_module.h"
#include "endpoint/requests.h"
#include "heap/events.h"
#include "profiler/live/live_settings.h"
#include "profiler/settings.h"
#include "sample/own_thread.h"

#include <dlfcn.h>
#include <errno.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TAKEOVER_TIME (10 * SECOND)
#define VARIABLE "NPROF_LISTEN"

enum {
    KEY_DIGITS = 16,
    LONGEST_ADDRESS = 300
};

static void serve(void);
static struct own_thread server = {
    .name = "nprof-http", .run = serve, .wants_own_descriptors = true};

static struct {
    struct endpoint endpoint;
    const struct endpoint_module *module;
    char spelling[LONGEST_ADDRESS], library_folder[PATH_MAX];
    struct listen_address address;

    /* The thread binds, since it alone can hold the socket. Its starter then loads the module,
     * since it may hold the loader's lock already. */
    bool is_starting;
    sem_t has_tried, has_decided;
    int listen_error;

    /* The thread is started anew around calls such as capset, and has no stderr to complain to. */
    atomic_int restart_error;

    bool may_serve; /* it has a sound address, and a token if it needs one */
    pid_t our_id, first_parent;
    int64_t takeover_deadline;
} listener;

static void serve(void)
{
    heap_ignore_thread();
    /* No socket of ours may be taken for a standard stream. */
    for (int file = 0; server.has_own_descriptors && file <= STDERR_FILENO; file++)
        file_open("/dev/null", O_RDWR);
    int socket = server.has_own_descriptors ? listen_address_listen(&listener.address) : -ENOSYS;
    if (listener.is_starting) {
        listener.listen_error = socket < 0 ? -socket : 0;
        sem_post(&listener.has_tried);
        while (sem_wait(&listener.has_decided) != 0)
            continue;
    } else if (socket < 0) {
        listener.restart_error = -socket;
    }
    if (socket >= 0 && listener.module)
        listener.module->serve(&listener.endpoint, socket);
    if (socket >= 0)
        file_close(socket);
}

/* Returns what went wrong, or NULL. */
static const char *load_module(void)
{
    static const char *const places[] = {"/nprof/", "/" /* the build tree */};
    char path[PATH_MAX];
    struct stat status;
    for (size_t i = 0; !listener.module && i < ARRAY_SIZE(places); i++) {
        struct text text = TEXT_IN(path);
        text_add(&text, listener.library_folder, places[i], ENDPOINT_FILE);
        if (!path_status(path, &status))
            continue;
        void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
        if (!handle || !(listener.module = dlsym(handle, ENDPOINT_SYMBOL)))
            return dlerror();
        listener.module->prepare(listener.library_folder);
    }
    return listener.module ? NULL : ENDPOINT_FILE " is not installed beside the library";
}

static const char *try_to_serve(void)
{
    sem_init(&listener.has_tried, 0, 0);
    sem_init(&listener.has_decided, 0, 0);
    listener.is_starting = true;
    int error = own_thread_start(&server);
    if (error)
        return error_text(error);
    while (sem_wait(&listener.has_tried) != 0)
        continue;
    const char *flaw = listener.listen_error == ENOSYS
                           ? "under a seccomp filter it needs close_range, from Linux 5.9"
                       : listener.listen_error ? error_text(listener.listen_error)
                                               : load_module();
    listener.is_starting = false;
    sem_post(&listener.has_decided);
    if (flaw) {
        own_thread_dismiss(&server); /* or it would be started anew */
        listen_address_remove(&listener.address);
    } else {
        listener.takeover_deadline = 0;
    }
    return flaw;
}

static const char *read_token(void)
{
    char path[PATH_MAX];
    char *token = listener.endpoint.token;
    size_t capacity = sizeof listener.endpoint.token;
    if (settings_find("NPROF_TOKEN")) {
        if (!live_settings_text("NPROF_TOKEN", token, capacity))
            return "NPROF_TOKEN is blank, or longer than 1024 bytes";
    } else if (live_settings_text("NPROF_TOKEN_FILE", path, sizeof path)) {
        size_t length = file_read_start(path, token, capacity);
        if (length != strlen(token))
            return "NPROF_TOKEN_FILE has zero bytes; save it as UTF-8";
        if (length == capacity - 1 || !live_trim(token))
            return "NPROF_TOKEN_FILE cannot be read, or is empty, or longer than 1024 bytes";
    } else if (listener.address.any.sa_family != AF_UNIX) {
        return "a TCP address needs a token in NPROF_TOKEN or NPROF_TOKEN_FILE";
    }
    return strpbrk(token, "\r\n") ? "the token has several lines" : NULL;
}

static void find_library_folder(void)
{
    Dl_info library;
    char path[PATH_MAX];
    if (dladdr(listener.library_folder, &library) && realpath(library.dli_fname, path)) {
        struct text text = TEXT_IN(listener.library_folder);
        text_add_bytes(&text, path, strrchr(path, '/') - path);
    }
}

/* Takes the key off `spelling`, or makes one. Returns whether it was inherited. */
static bool choose_group_key(void)
{
    struct text key = TEXT_IN(listener.endpoint.group_key);
    char *mark = strrchr(listener.spelling, '#');
    if (mark && strlen(mark + 1) == KEY_DIGITS) {
        text_add(&key, mark + 1);
        *mark = '\0';
        return true;
    }
    uint64_t seed = time_now(CLOCK_REALTIME);
    text_add_hexadecimal(&key, hash_mix(seed ^ current_process_id(), HASH_MULTIPLIER), KEY_DIGITS);
    return false;
}

/* With no endpoint the variable is emptied, so that the message comes once. */
static void respell_for_descendants(bool has_endpoint)
{
    static char entry[sizeof VARIABLE + LONGEST_ADDRESS + sizeof listener.endpoint.group_key + 1];
    struct text text = TEXT_IN(entry);
    text_add(&text, VARIABLE "=");
    if (has_endpoint)
        text_add(&text,
                 listener.address.any.sa_family == AF_UNIX ? listener.address.local.sun_path
                                                           : listener.spelling,
                 "#", listener.endpoint.group_key);
    *settings_find(VARIABLE) = entry;
}

void listener_join(void)
{
    listener.takeover_deadline = time_now(CLOCK_MONOTONIC) + TAKEOVER_TIME;
    int error = requests_listen(listener.endpoint.group_key);
    if (error)
        message("the endpoint cannot reach this process: ", error_text(error));
}

bool listener_start(const struct live_folder *folder)
{
    if (!live_settings_text(VARIABLE, listener.spelling, sizeof listener.spelling) &&
        !listener.spelling[0])
        return false;
    bool is_descendant = choose_group_key();
    listener.our_id = current_process_id();
    listener.first_parent = getppid();
    listener.endpoint.folder = *folder;
    listener.endpoint.must_end = &server.must_end;
    find_library_folder();
    const char *flaw = listen_address_parse(listener.spelling, &listener.address);
    flaw = flaw ? flaw : read_token();
    listener.may_serve = !flaw;
    if (!flaw || is_descendant)
        listener_join();
    flaw = flaw ? flaw : try_to_serve();
    if (is_descendant)
        return true;
    if (flaw) {
        message("not listening on ", listener.spelling, ": ", flaw);
        requests_close();
        listener.may_serve = false;
    }
    respell_for_descendants(!flaw);
    return !flaw;
}

void listener_check(void)
{
    int error = atomic_exchange(&listener.restart_error, 0);
    if (error)
        message("no longer listening on ", listener.spelling,
                ", since the program changed its rights or namespaces: ", error_text(error));
    if (listener.may_serve && getppid() != listener.first_parent &&
        time_now(CLOCK_MONOTONIC) < listener.takeover_deadline)
        try_to_serve();
}

void listener_stop(void)
{
    requests_close();
    own_thread_stop(&server);
    listener_finish();
}

void listener_after_fork(void)
{
    /* Not getppid: the parent may have ended by now. */
    listener.first_parent = listener.our_id;
    listener.our_id = current_process_id();
    listener.address.created.inode = 0;
}

void listener_finish(void)
{
    listener.may_serve = false;
    listen_address_remove(&listener.address);
}
