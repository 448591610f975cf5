#include "record/attach/starting.h"

#include "profile/diagnostics.h"
#include "record/attach/reports.h"
#include "record/attach/roster.h"
#include "record/target/images.h"
#include "symbolize/kept_builds.h"

#include <fcntl.h>

/* In microseconds. */
enum {
    LONGEST_ATTACH = 5 * G_USEC_PER_SEC,
    LONGEST_CHILD_INJECTION = 20 * 1000,
    LONGEST_RETRY = 2 * G_USEC_PER_SEC,
    LONGEST_START = 20 * G_USEC_PER_SEC,
};

/* An open folder alone would lose what is mounted below it, once the container has ended. */
static void keep_root(Attachment *attachment, const Target *target)
{
    g_autofree char *root = attachment->sysroot ? NULL : target_root(target);
    if (!root || (attachment->root = open(root, O_PATH | O_CLOEXEC)) < 0)
        return;
    g_autofree char *mounts = g_strdup_printf("/proc/%d/ns/mnt", target->live_thread);
    attachment->mounts = open(mounts, O_RDONLY | O_CLOEXEC);
    attachment->sysroot = g_strdup_printf("/proc/self/fd/%d", attachment->root);
}

/* After an upgrade, only /proc still leads to the files that the process is running. */
static void keep_deleted_files(Target *target)
{
    g_autoptr(GPtrArray) images = images_read(target, NULL);
    for (guint i = 0; images && i < images->len; i++) {
        const struct image *image = images->pdata[i];
        if (!image->is_copy && g_str_has_suffix(image->path, DELETED_SUFFIX) &&
            !g_str_has_prefix(image->path, "/memfd:"))
            keep_build(&(struct mapping){.path = image->path, .build_id = image->file->build_id},
                       KEPT_CODE, image->file);
    }
}

static enum injection_outcome inject(Attachment *attachment, struct member *member,
                                     int64_t patience, GError **error)
{
    g_clear_pointer(&member->target, target_free);
    if (!(member->target = target_open(member->id, error)))
        return INJECT_REFUSED;
    if (!member->obstacle)
        keep_deleted_files(member->target);
    struct injection injection =
        inject_library(member->target, attachment->library, &attachment->request, patience, error);
    if (injection.outcome == INJECTED) {
        member->control = control_new(&injection);
        member->state = MEMBER_STARTING;
        member->due = g_get_monotonic_time() + LONGEST_START;
        keep_root(attachment, member->target);
    }
    return injection.outcome;
}

void check_start(Attachment *attachment, struct member *member)
{
    g_autofree char *message = control_loader_message(member->control);
    if (message || g_get_monotonic_time() > member->due)
        leave_out_for(attachment, member, message ?: "another thread is holding the loader");
}

void inject_into_child(Attachment *attachment, struct member *member)
{
    g_autoptr(GError) error = NULL;
    enum injection_outcome outcome = inject(attachment, member, LONGEST_CHILD_INJECTION, &error);
    int64_t now = g_get_monotonic_time(), age = now - member->since;
    if (outcome == INJECTED || member_is_gone(member))
        return;
    if (!is_worth_retrying(outcome))
        leave_out(attachment, member, error->message);
    member->due = now + MIN(age, LONGEST_RETRY);
    g_free(member->obstacle);
    member->obstacle = g_strdup(error->message);
}

bool start_first(Attachment *attachment, GError **error)
{
    g_autoptr(GError) failure = NULL;
    enum injection_outcome outcome = INJECT_LATER;
    for (int64_t end = g_get_monotonic_time() + LONGEST_ATTACH;
         is_worth_retrying(outcome) && g_get_monotonic_time() < end; g_usleep(WAIT_INTERVAL)) {
        g_clear_error(&failure);
        struct member *member = add_member(attachment, attachment->id);
        outcome = inject(attachment, member, LONGEST_INJECTION, &failure);
        while (member->state == MEMBER_STARTING && !member_is_gone(member)) {
            g_usleep(WAIT_INTERVAL);
            read_reports(attachment, member->control);
            if (member->state == MEMBER_STARTING)
                check_start(attachment, member);
        }
        if (member->state == MEMBER_RECORDING)
            return true;
        if (member->target && member_is_gone(member))
            outcome = INJECT_LATER;
        remove_member(attachment, 0);
    }
    const char *reason = attachment->failure
                             ?: failure ? failure->message
                                        : "the process has ended";
    if (outcome == INJECT_REFUSED || outcome == INJECT_BUSY)
        return fail(error, "%s", reason);
    return fail(error,
                "%s. Use nprof dump -p %d for its stacks; or record with perf record "
                "-o perf.data --call-graph dwarf -p %d, and give nprof the perf.data",
                reason, attachment->id, attachment->id);
}
