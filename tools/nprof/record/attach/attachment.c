#include "record/attach/attachment.h"

#include "profile/diagnostics.h"
#include "record/attach/descendants.h"
#include "record/preload.h"
#include "record/target/images.h"
#include "symbolize/kept_builds.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

/* In microseconds. */
enum {
    LONGEST_ATTACH = 5 * G_USEC_PER_SEC,
    /* The process may execute another program meanwhile, so its files are read anew this often. */
    LONGEST_INJECTION = G_USEC_PER_SEC / 2,
    LONGEST_CHILD_INJECTION = 20 * 1000,
    /* Most children are gone by then, or have started their own profile. */
    CHILD_DELAY = 30 * 1000,
    LONGEST_RETRY = 2 * G_USEC_PER_SEC,
    LONGEST_START = 20 * G_USEC_PER_SEC,
    LONGEST_FINISH = 10 * G_USEC_PER_SEC,
    LONGEST_THREAD_EXIT = G_USEC_PER_SEC,
    WAIT_INTERVAL = 2 * 1000
};

enum {
    MOST_WARNINGS = 5
};

static struct member *member_at(const Attachment *attachment, guint index)
{
    return attachment->members->pdata[index];
}

static struct member *add_member(Attachment *attachment, pid_t id)
{
    struct member *member = member_new(id, target_open(id, NULL));
    member->due = member->since + CHILD_DELAY;
    g_ptr_array_add(attachment->members, member);
    return member;
}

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

static void leave_out(Attachment *attachment, struct member *member, const char *reason)
{
    member->state = MEMBER_LEFT_OUT;
    g_clear_pointer(&member->control, control_release);
    if (attachment->request.is_first_of_run)
        attachment->failure = g_strdup(reason);
    else if (attachment->left_out++ < MOST_WARNINGS)
        warn_user("%s; it is left out", reason);
}

static void leave_out_for(Attachment *attachment, struct member *member, const char *cause)
{
    g_autofree char *reason =
        g_strdup_printf("process %d could not start the library: %s", member->id, cause);
    leave_out(attachment, member, reason);
}

static void find_children(Attachment *attachment)
{
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(pid_t));
    if (attachment->descendants)
        descendants_find_new(attachment->descendants, found);
    for (guint i = 0; i < found->len; i++)
        add_member(attachment, g_array_index(found, pid_t, i));
}

static void handle_start(Attachment *attachment, struct control *control,
                         const struct attach_report *report)
{
    if (!attachment->request.is_first_of_run)
        find_children(attachment);
    for (guint i = 0; i < attachment->members->len; i++) {
        struct member *member = member_at(attachment, i);
        /* Kernels before 4.1 do not give the inner id. */
        bool may_be_it = member->inner_id == report->process_id || member->inner_id == member->id;
        if (member->state == MEMBER_RECORDING || !may_be_it || !member_open_files(member, report))
            continue;
        member->inner_id = report->process_id;
        member->state = MEMBER_RECORDING;
        member->control = member->control ?: g_rc_box_acquire(control);
        return;
    }
}

static bool has_files_of(const GPtrArray *members, const struct attach_report *report)
{
    for (guint i = 0; i < members->len; i++)
        for (int kind = 0; kind < ATTACH_OUTPUTS; kind++)
            if (report->files[kind].inode &&
                ((struct member *)members->pdata[i])->inodes[kind] == report->files[kind].inode)
                return true;
    return false;
}

static void handle_handover(Attachment *attachment, const struct attach_report *report,
                            GBytes *contents[ATTACH_OUTPUTS])
{
    struct member *member = member_new(report->process_id, NULL);
    memcpy(member->contents, contents, sizeof member->contents);
    if (has_files_of(attachment->members, report) || has_files_of(attachment->ended, report))
        member_free(member);
    else
        g_ptr_array_add(attachment->ended, member);
}

static void handle_end(Attachment *attachment, const struct control *control,
                       const struct attach_report *report)
{
    for (guint i = 0; i < attachment->members->len; i++) {
        struct member *member = member_at(attachment, i);
        if (member->control != control)
            continue;
        if (member->state == MEMBER_STARTING && report->event == ATTACH_FAILED)
            leave_out_for(attachment, member,
                          report->error == EPROTO ? "it has that of another version of nprof"
                                                  : g_strerror(report->error));
        else if (member->inner_id == report->process_id)
            member->has_finished = true;
    }
}

static void read_reports(Attachment *attachment, struct control *control)
{
    struct attach_report report;
    GBytes *contents[ATTACH_OUTPUTS];
    g_rc_box_acquire(control);
    while (control_next_report(control, &report, contents)) {
        if (report.event == ATTACH_STARTED)
            handle_start(attachment, control, &report);
        else if (report.event == ATTACH_HANDED_OVER)
            handle_handover(attachment, &report, contents);
        else
            handle_end(attachment, control, &report);
    }
    control_release(control);
}

static void check_start(Attachment *attachment, struct member *member)
{
    g_autofree char *message = control_loader_message(member->control);
    if (message || g_get_monotonic_time() > member->due)
        leave_out_for(attachment, member, message ?: "another thread is holding the loader");
}

static void inject_into_child(Attachment *attachment, struct member *member)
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

static void remove_member(Attachment *attachment, guint index)
{
    struct member *member = g_ptr_array_steal_index(attachment->members, index);
    member_end(member);
    if (member->contents[ATTACH_TIME] || member->contents[ATTACH_HEAP])
        g_ptr_array_add(attachment->ended, member);
    else
        member_free(member);
}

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

static bool start_first(Attachment *attachment, GError **error)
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
    if (attachment->left_out > MOST_WARNINGS)
        warn_user("%u more processes are left out", attachment->left_out - MOST_WARNINGS);
    if (attachment->missed)
        warn_user("some child processes ended too soon to be profiled; nprof record -- COMMAND "
                  "misses none");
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
