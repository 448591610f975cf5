#include "record/attach/inject/inject.h"

#include "profile/diagnostics.h"
#include "record/attach/inject/search.h"

#include <sys/file.h>
#include <unistd.h>

/* Its descriptor is there from the first step of an attach to the last. */
static bool has_control_file(const Target *target)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/fd", target->live_thread);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *link = g_build_filename(path, name, NULL);
        g_autofree char *file = g_file_read_link(link, NULL);
        if (file && g_str_has_prefix(file, "/memfd:" ATTACH_CONTROL_NAME " "))
            return true;
    }
    return false;
}

/* An nprof that has just been killed may still be leaving. */
static bool await_turn(const Target *target, int64_t patience)
{
    enum {
        STEP = 10 * 1000
    };
    for (int64_t left = patience; left > 0; left -= STEP) {
        if (flock(target->memory, LOCK_EX | LOCK_NB) == 0 && !has_control_file(target))
            return true;
        g_usleep(STEP);
    }
    return false;
}

/* Until it executes a program, such a child runs in its parent's memory. */
static bool may_be_from_vfork(const Target *target)
{
    enum {
        PARENT_FIELD = 4,
        FLAGS_FIELD = 9,
        HAS_NOT_EXECUTED = 0x40
    };
    if (!(proc_stat_field(target->id, FLAGS_FIELD) & HAS_NOT_EXECUTED))
        return false;
    g_autoptr(GArray) ids =
        target_threads(&(Target){.id = (pid_t)proc_stat_field(target->id, PARENT_FIELD)});
    for (guint i = 0; i < ids->len; i++) {
        struct thread_look look = look_at_thread(g_array_index(ids, pid_t, i));
        /* The parent waits uninterruptibly, in a call that has no name here. */
        if (look.state == 'D' && !call_kind_of(look.call.number)->name)
            return true;
    }
    return false;
}

static bool is_starting(const Target *target, const GPtrArray *images)
{
    bool has_loader = false, has_libc = false;
    for (guint i = 0; i < images->len; i++) {
        has_loader |= image_is_loader(images->pdata[i]);
        has_libc |= image_is_libc(images->pdata[i]);
    }
    enum {
        START_CODE_FIELD = 26 /* the kernel sets it at the end of an exec */
    };
    return (has_loader && !has_libc) || !proc_stat_field(target->live_thread, START_CODE_FIELD) ||
           may_be_from_vfork(target);
}

static bool has_proc(const Target *target)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/root/proc/self", target->live_thread);
    return g_file_test(path, G_FILE_TEST_IS_SYMLINK);
}

struct injection inject_library(Target *target, const char *library,
                                const struct attach_request *request, int64_t patience,
                                GError **error)
{
    if (!await_turn(target, patience)) {
        fail(error, "another nprof is attached to process %d", target->id);
        return (struct injection){.outcome = INJECT_BUSY};
    }
    g_autoptr(GPtrArray) images = images_read(target, error);
    if (!images)
        return (struct injection){.outcome = INJECT_UNFIT};
    if (is_starting(target, images)) {
        fail(error, "process %d has yet to start its program", target->id);
        return (struct injection){.outcome = INJECT_LATER};
    }
    struct plan plan = {0};
    g_autofree char *obstacle =
        has_proc(target)
            ? plan_attach(images, library, &plan)
            : g_strdup("has no /proc in its root folder, and needs that to load the library");
    if (obstacle) {
        fail(error, "process %d %s", target->id, obstacle);
        return (struct injection){.outcome = INJECT_UNFIT};
    }
    /* That is empty in /proc/self once the main thread has ended. Linux 3.17 added the other. */
    struct attach_request whole = *request;
    g_snprintf(whole.descriptor_folder, sizeof whole.descriptor_folder, "/proc/%s" ATTACH_PATH_MARK,
               access("/proc/thread-self", F_OK) == 0 ? "thread-self" : "self");
    struct injection injection = search_and_inject(target, images, &plan, &whole, patience, error);
    g_bytes_unref(plan.library);
    return injection;
}
