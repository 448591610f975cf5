#include "record/attach/reports.h"

#include "record/attach/roster.h"

#include <errno.h>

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

void read_reports(Attachment *attachment, struct control *control)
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
