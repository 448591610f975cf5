#include "profiler/live/always_on.h"

#include "base/events.h"
#include "base/hot.h"
#include "base/memory.h"
#include "base/message.h"
#include "profiler/live/file_thread.h"
#include "profiler/live/folder_limit.h"
#include "profiler/profiler.h"
#include "record/background.h"

#include <string.h>

LARGE static struct {
    const struct live_settings *settings;
    atomic_bool is_writing, must_trim_folder;
    _Atomic uid_t next_user, linked_user; /* or 0 */
    int64_t period_number;
    /* Not on the stack, which after a fork is the host's. */
    char id[LIVE_NAME_SIZE], path[PATH_MAX], folder_path[PATH_MAX];
    struct profiler time, heap;
} always_on;

/* The fallback folder has the same limit as the one that was asked for. */
static int reserve(const char *path, uint64_t size)
{
    struct buffer space = {0};
    if (!buffer_reserve(&space, sizeof(struct live_folder)))
        return ENOMEM;
    struct live_folder *folder = space.data;
    memcpy(folder->path, path, strrchr(path, '/') - path);
    folder->max_size = always_on.settings->folder.max_size;
    int error = live_folder_reserve(folder, size);
    buffer_deinit(&space);
    return error;
}

/* So that a service that writes nothing also has its folder, within the limit, or says why not. */
static void trim_folder_once(void)
{
    if (!atomic_exchange(&always_on.must_trim_folder, false))
        return;
    const struct live_folder *folder = &always_on.settings->folder;
    int error = live_folder_make(folder);
    live_folder_join(folder, "", always_on.folder_path);
    if (error)
        background_complain(always_on.folder_path, error);
    else
        live_folder_trim_if_due(folder);
}

static void maintain_folder(void)
{
    trim_folder_once();
    uid_t user = atomic_exchange(&always_on.next_user, 0);
    if (user)
        live_folder_link_fallback(&always_on.settings->folder, user);
}

static const char *new_path(enum live_kind kind, int64_t time)
{
    live_new_id(kind, false, time, always_on.id);
    live_folder_join(&always_on.settings->folder, always_on.id, always_on.path);
    return always_on.path;
}

/* Periods follow the wall clock, so that the files of all processes begin together. */
static int64_t period_at(int64_t time)
{
    return time / (int64_t)always_on.settings->rotation;
}

/* ESRCH: it has not started, or has ended. EBUSY: see below. */
static void report(int error)
{
    if (error && error != ESRCH && error != EBUSY)
        background_complain(always_on.path, error);
}

/* It touches no disk. While a frozen one holds up the time file before this, this one goes on. */
static void rotate(int64_t now)
{
    always_on.period_number = period_at(now);
    report(profiler_rotate(&always_on.time, new_path(always_on.settings->options.kind, now)));
    report(profiler_rotate(&always_on.heap, new_path(LIVE_HEAP, now)));
}

static void start(struct profiler *profiler, enum live_kind kind)
{
    struct profiler_options options = always_on.settings->options;
    options.kind = kind;
    options.rotates = always_on.is_writing;
    int error = profiler_start(profiler, &options, NULL);
    if (error)
        message("not profiling ",
                kind == LIVE_HEAP   ? "the heap: "
                : kind == LIVE_WALL ? "wall time: "
                                    : "CPU time: ",
                error_text(error));
}

bool always_on_start(const struct live_settings *settings, bool has_endpoint)
{
    always_on.settings = settings;
    if (settings->is_enabled && !settings->has_directory)
        message("ignoring NPROF_ENABLE: set NPROF_DIR to the folder for the profiles");
    always_on.is_writing = settings->is_enabled && settings->has_directory;
    if (always_on.is_writing || has_endpoint)
        start(&always_on.heap, LIVE_HEAP);
    if (!always_on.is_writing)
        return false;
    /* The commands that a service runs, perhaps by the thousand, leave this to it. */
    always_on.must_trim_folder = !settings->is_inherited;
    background_set_folder(reserve);
    always_on_start_thread();
    start(&always_on.time, settings->options.kind);
    rotate(time_now(CLOCK_REALTIME));
    return true;
}

void always_on_start_thread(void)
{
    if (always_on.is_writing)
        file_thread_start(maintain_folder);
}

int64_t always_on_rotate_if_due(void)
{
    if (!always_on.is_writing)
        return INT64_MAX;
    int64_t now = time_now(CLOCK_REALTIME);
    if (period_at(now) != always_on.period_number)
        rotate(now);
    message_say_deferred();
    return (always_on.period_number + 1) * always_on.settings->rotation - time_now(CLOCK_REALTIME);
}

int always_on_dump_heap(const char *path)
{
    int error = profiler_write(profiler_current(&always_on.heap), path);
    return error == ESRCH ? ENOTSUP : error;
}

static void resume_in_child(void)
{
    always_on.must_trim_folder = false;
    if (always_on.is_writing)
        rotate(time_now(CLOCK_REALTIME));
}

static void before_losing_rights(uid_t next_user)
{
    if (!always_on.is_writing || next_user == SAME_USER || !next_user ||
        system_call(SYS_geteuid) != 0 ||
        atomic_exchange(&always_on.linked_user, next_user) == next_user)
        return;
    always_on.next_user = next_user;
    if (background_request())
        background_await();
    else
        maintain_folder();
}

static void finish(void)
{
    always_on.is_writing = false;
}

ON_PROCESS_EVENTS(.resume_in_child = resume_in_child, .before_losing_rights = before_losing_rights,
                  .finish = finish);
