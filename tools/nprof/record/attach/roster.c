#include "record/attach/roster.h"

#include "profile/diagnostics.h"
#include "record/attach/descendants.h"

enum {
    /* In microseconds. Most children are gone by then, or have started their own profile. */
    CHILD_DELAY = 30 * 1000,
    MOST_WARNINGS = 5
};

struct member *add_member(Attachment *attachment, pid_t id)
{
    struct member *member = member_new(id, target_open(id, NULL));
    member->due = member->since + CHILD_DELAY;
    g_ptr_array_add(attachment->members, member);
    return member;
}

void leave_out(Attachment *attachment, struct member *member, const char *reason)
{
    member->state = MEMBER_LEFT_OUT;
    g_clear_pointer(&member->control, control_release);
    if (attachment->request.is_first_of_run)
        attachment->failure = g_strdup(reason);
    else if (attachment->left_out++ < MOST_WARNINGS)
        warn_user("%s; it is left out", reason);
}

void leave_out_for(Attachment *attachment, struct member *member, const char *cause)
{
    g_autofree char *reason =
        g_strdup_printf("process %d could not start the library: %s", member->id, cause);
    leave_out(attachment, member, reason);
}

void find_children(Attachment *attachment)
{
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(pid_t));
    if (attachment->descendants)
        descendants_find_new(attachment->descendants, found);
    for (guint i = 0; i < found->len; i++)
        add_member(attachment, g_array_index(found, pid_t, i));
}

void remove_member(Attachment *attachment, guint index)
{
    struct member *member = g_ptr_array_steal_index(attachment->members, index);
    member_end(member);
    if (member->contents[ATTACH_TIME] || member->contents[ATTACH_HEAP])
        g_ptr_array_add(attachment->ended, member);
    else
        member_free(member);
}

void tell_of_missing_members(const Attachment *attachment)
{
    if (attachment->left_out > MOST_WARNINGS)
        warn_user("%u more processes are left out", attachment->left_out - MOST_WARNINGS);
    if (attachment->missed)
        warn_user("some child processes ended too soon to be profiled; nprof record -- COMMAND "
                  "misses none");
}
