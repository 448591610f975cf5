#include "record/attach/attachment.h"

#include "profile/diagnostics.h"
#include "record/attach/descendants.h"
#include "record/attach/reports.h"
#include "record/attach/roster.h"
#include "record/attach/starting.h"
#include "record/preload.h"

#include <sys/resource.h>
#include <unistd.h>

/* In microseconds. */
enum {
    LONGEST_FINISH = 10 * G_USEC_PER_SEC,
    LONGEST_THREAD_EXIT = G_USEC_PER_SEC,
};

/* Removes the members that have exited, and replaces those that have executed another program. */
static void update_members(Attachment *attachment)
{
    for (guint i = 0; i < attachment->members->len;) {
        struct member *member = member_at(attachment, i);
        bool is_gone = member_is_gone(member);
        if (member->control)
            read_reports(attachment, member->control);
        if (!is_gone) {
            if (member->state == MEMBER_STARTING)
                check_start(attachment, member);
            i++;
            continue;
        }
        pid_t id = member->id;
        g_autofree char *status = proc_read(id, "status");
        bool is_alive = proc_state(status);
        attachment->missed += !is_alive && member->state <= MEMBER_STARTING;
        attachment->has_ended |= !is_alive && id == attachment->id;
        remove_member(attachment, i);
        if (is_alive)
            add_member(attachment, id);
    }
}

Attachment *attachment_start(pid_t id, const struct attach_request *request, GError **error)
{
    /* Each child takes a few descriptors. */
    struct rlimit descriptors;
    if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){descriptors.rlim_max, descriptors.rlim_max});
    g_autoptr(Target) target = target_open(id, error);
    if (!target)
        return NULL;
    g_autoptr(Attachment) attachment = g_new(Attachment, 1);
    *attachment = (Attachment){target->id,
                               g_strdup(target->command),
                               g_ptr_array_new_with_free_func(member_free),
                               g_ptr_array_new_with_free_func(member_free),
                               .request = *request,
                               .library = preload_library(error),
                               .root = -1,
                               .mounts = -1};
    attachment->request.version = ATTACH_VERSION;
    attachment->request.is_first_of_run = true;
    if (!attachment->library || !start_first(attachment, error))
        return NULL;
    attachment->request.is_first_of_run = false;
    if (request->follows_forks)
        attachment->descendants = descendants_new(attachment->id);
    return g_steal_pointer(&attachment);
}

bool attachment_poll(Attachment *attachment)
{
    find_children(attachment);
    update_members(attachment);
    int64_t now = g_get_monotonic_time();
    /* A process that is killed as it writes a dump leaves us this earlier one. */
    bool reads_dumps = now >= attachment->next_dump_reading;
    if (reads_dumps)
        attachment->next_dump_reading = now + G_USEC_PER_SEC;
    for (guint i = 0; i < attachment->members->len; i++) {
        struct member *member = member_at(attachment, i);
        if (member->state == MEMBER_WANTED && now >= member->due &&
            g_get_monotonic_time() - now < LONGEST_INJECTION)
            inject_into_child(attachment, member);
        else if (reads_dumps)
            member_read(member, ATTACH_HEAP);
    }
    return !attachment->has_ended;
}

static bool is_writing(const struct member *member)
{
    return member->control && !member->has_finished;
}

static bool has_our_thread(const struct member *member)
{
    static const char *const names[] = {ATTACH_THREAD_NAME "\n", "nprof-wall\n", "nprof-write\n",
                                        NULL};
    g_autoptr(GArray) ids = member->control ? target_threads(member->target) : NULL;
    for (guint i = 0; ids && i < ids->len; i++) {
        g_autofree char *name = proc_read(g_array_index(ids, pid_t, i), "comm");
        if (g_strv_contains(names, name))
            return true;
    }
    return false;
}

/* Returns a member that still passes the test when the time is up, or NULL. */
static struct member *wait_while_any(Attachment *attachment, bool (*test)(const struct member *),
                                     int64_t longest)
{
    for (int64_t end = g_get_monotonic_time() + longest;; g_usleep(WAIT_INTERVAL)) {
        update_members(attachment);
        struct member *found = NULL;
        for (guint i = 0; i < attachment->members->len && !found; i++)
            found = test(member_at(attachment, i)) ? member_at(attachment, i) : NULL;
        if (!found || g_get_monotonic_time() > end)
            return found;
    }
}

void attachment_stop(Attachment *attachment)
{
    for (guint i = 0; i < attachment->members->len; i++) {
        struct member *member = member_at(attachment, i);
        if (member->control)
            control_let_go(member->control);
        else if (member->state == MEMBER_WANTED && member->obstacle)
            leave_out(attachment, member, member->obstacle);
    }
    const struct member *late = wait_while_any(attachment, is_writing, LONGEST_FINISH);
    if (late)
        warn_user("process %d has not finished its profile, and will when it next runs", late->id);
    else
        wait_while_any(attachment, has_our_thread, LONGEST_THREAD_EXIT);
    while (attachment->members->len)
        remove_member(attachment, 0);
    tell_of_missing_members(attachment);
}

void attachment_free(Attachment *attachment)
{
    g_ptr_array_unref(attachment->members);
    g_ptr_array_unref(attachment->ended);
    g_clear_pointer(&attachment->descendants, descendants_free);
    if (attachment->root >= 0)
        close(attachment->root);
    if (attachment->mounts >= 0)
        close(attachment->mounts);
    g_free(attachment->command);
    g_free(attachment->sysroot);
    g_free(attachment->library);
    g_free(attachment->failure);
    g_free(attachment);
}
