#include "heap/dump/dumps.h"

#include "base/events.h"
#include "base/message.h"
#include "heap/allocators/arenas.h"
#include "heap/dump/dump_text.h"

#include <errno.h>
#include <string.h>

/* Others may make a dump due while one is written. They do not wait, so the writer looks again. */
enum {
    MOST_DUMPS_IN_A_ROW = 3
};

/* Python allocates far less than this while it shuts down. */
#define CLEANUP_BYTES (UINT64_C(8) << 20)

/* Taken before heap_lock, and held while writing. Opening and closing need both. */
static struct lock lock;
static _Atomic int64_t next_alarm = INT64_MAX;

static struct heap_output *next_output(const struct heap_output *previous)
{
    return (struct heap_output *)(previous ? previous->profile.next : heap_profiles);
}

static bool has_files(const struct heap_output *output)
{
    return output->files.given[0];
}

/* A child that has nothing to say leaves no file. */
static bool is_worth_writing(const struct heap_output *output)
{
    return has_files(output) && (!output->files.is_child || output->profile.sites.samples);
}

/* The caller holds heap_lock. */
static void set_alarm(void)
{
    int64_t first = INT64_MAX;
    for (struct heap_output *output = NULL; (output = next_output(output));)
        first = output->schedule.alarm < first ? output->schedule.alarm : first;
    next_alarm = first;
}

/* `kind` is what the schedule is to take this dump for. */
static size_t compose(struct heap_output *output, struct buffer *text, enum dump_kind kind)
{
    HOLD(&heap_lock);
    arenas_measure(&output->profile);
    if (kind != DUMP_NONE) {
        output->precedes_cleanup = false;
        schedule_note_dump(&output->schedule, &output->profile.sites.total, kind);
        set_alarm();
    }
    return dump_text_write(text, &output->profile);
}

static int write_own(struct heap_output *output, enum dump_kind kind)
{
    int64_t start = time_now(CLOCK_THREAD_CPUTIME_ID);
    struct buffer text = {0};
    size_t length = compose(output, &text, kind);
    int error =
        length ? dump_files_write(&output->files, text.data, length, kind == DUMP_DRAFT) : ENOMEM;
    buffer_deinit(&text);
    HOLD(&heap_lock);
    schedule_note_cost(&output->schedule, time_now(CLOCK_THREAD_CPUTIME_ID) - start);
    return error;
}

/* For dumps that nobody is waiting for. */
static void write_or_complain(struct heap_output *output, enum dump_kind kind)
{
    int error = write_own(output, kind);
    if (error && !output->has_complained)
        message("cannot write a heap dump for ", output->files.given, ": ", error_text(error));
    output->has_complained = error != 0;
}

static bool begin(struct heap_output *output, const struct heap_options *options,
                  struct dump_intervals intervals)
{
    HOLD(&heap_lock);
    schedule_init(&output->schedule, intervals);
    output->has_complained = output->precedes_cleanup = false;
    bool has_begun = heap_profile_open(&output->profile, options);
    set_alarm();
    return has_begun;
}

static void end(struct heap_output *output)
{
    dump_files_close(&output->files);
    HOLD(&heap_lock);
    heap_profile_close(&output->profile);
    set_alarm();
}

int dumps_open(struct heap_output *output, const struct heap_options *options,
               const struct dump_options *dump_options)
{
    HOLD(&lock);
    struct dump_files *files = &output->files;
    int error = dump_files_open(files, dump_options->path, dump_options->is_numbered,
                                dump_options->is_child);
    if (error)
        return error;
    files->most_kept = dump_options->most_kept;
    if (!begin(output, options, dump_options->intervals))
        return ENOMEM;
    /* An empty draft claims the name, and shows at once whether the path can be written. */
    if (has_files(output) && !files->is_child && (error = write_own(output, DUMP_DRAFT)))
        end(output);
    return error;
}

int dumps_write(struct heap_output *output, const char *path)
{
    HOLD(&lock);
    if (!path)
        return has_files(output) ? write_own(output, DUMP_FINISHED) : EINVAL;
    struct buffer text = {0};
    size_t length = compose(output, &text, DUMP_NONE);
    int error = length ? dump_file_replace(path, text.data, length) : ENOMEM;
    buffer_deinit(&text);
    return error;
}

static bool has_only_cleaned_up(const struct heap_output *output)
{
    HOLD(&heap_lock);
    return output->precedes_cleanup &&
           output->profile.sites.total.allocated.bytes - output->schedule.allocated < CLEANUP_BYTES;
}

void dumps_write_last(struct heap_output *output)
{
    HOLD(&lock);
    output->files.is_ending = true;
    if (!is_worth_writing(output))
        dump_files_remove_draft(&output->files);
    else if (!has_only_cleaned_up(output))
        write_or_complain(output, DUMP_FINISHED);
}

void dumps_write_before_cleanup(void)
{
    HOLD(&lock);
    for (struct heap_output *output = NULL; (output = next_output(output));) {
        if (!is_worth_writing(output))
            continue;
        write_or_complain(output, DUMP_FINISHED);
        output->precedes_cleanup = !output->has_complained;
    }
}

int dumps_rotate(struct heap_output *output, const char *path)
{
    HOLD(&lock);
    struct dump_files *files = &output->files;
    int error = is_worth_writing(output) ? write_own(output, DUMP_FINISHED) : 0;
    dump_files_close(files);
    HOLD(&heap_lock);
    dump_files_open_background(files, path);
    return error;
}

size_t dumps_compose(struct heap_output *output, struct buffer *text)
{
    return compose(output, text, DUMP_NONE);
}

void dumps_close(struct heap_output *output, bool removes_draft)
{
    HOLD(&lock);
    if (removes_draft)
        dump_files_remove_draft(&output->files);
    end(output);
}

struct heap_status dumps_describe(struct heap_output *output, struct text *path)
{
    if (path) {
        HOLD(&lock);
        text_add(path, output->files.newest);
    }
    HOLD(&heap_lock);
    struct sites *sites = &output->profile.sites;
    return (struct heap_status){
        .total = sites->total,
        .sample_bytes = output->profile.options.sample_bytes,
        .samples = sites->samples,
        .lost_bytes = sites_account(sites, SITE_LOST)->allocated.bytes + sites->unfollowed_bytes,
    };
}

bool dumps_alarm_has_rung(void)
{
    return next_alarm != INT64_MAX && time_coarse() >= next_alarm;
}

static enum dump_kind due_kind(struct heap_output *output)
{
    /* An alarm that has rung slows every allocation until it is answered. */
    bool must_wait = pacing_says_wait(&output->files.pacing) && !dumps_alarm_has_rung();
    enum dump_kind kind = has_files(output)
                              ? schedule_check(&output->schedule, &output->profile.sites.total)
                              : DUMP_NONE;
    return must_wait ? DUMP_NONE : kind;
}

bool dumps_are_due(void)
{
    bool are_due = false;
    for (struct heap_output *output = NULL; (output = next_output(output));)
        are_due |= due_kind(output) != DUMP_NONE;
    return are_due;
}

void dumps_write_due(void)
{
    if (!lock_try(&lock))
        return;
    for (struct heap_output *output = NULL; (output = next_output(output));) {
        for (int turn = 0; turn < MOST_DUMPS_IN_A_ROW; turn++) {
            lock_acquire(&heap_lock);
            enum dump_kind kind = due_kind(output);
            lock_release(&heap_lock);
            if (kind == DUMP_NONE)
                break;
            write_or_complain(output, kind);
        }
    }
    lock_release(&lock);
}

static void after_fork(void)
{
    lock_reset(&lock);
    next_alarm = INT64_MAX;
}

static void before_exec(void)
{
    HOLD(&lock);
    for (struct heap_output *output = NULL; (output = next_output(output));)
        if (is_worth_writing(output))
            write_or_complain(output, DUMP_DRAFT);
        else
            dump_files_remove_draft(&output->files);
}

static void before_losing_rights(uid_t next_user)
{
    (void)next_user;
    HOLD(&lock);
    for (struct heap_output *output = NULL; (output = next_output(output));) {
        struct dump_files *files = &output->files;
        if (has_files(output) && !files->is_background && !files->is_stream &&
            !files->kept.number && !files->has_moved && write_own(output, DUMP_DRAFT) == 0)
            dump_files_keep_newest(files);
    }
}

ON_PROCESS_EVENTS(.after_fork = after_fork, .before_exec = before_exec,
                  .before_losing_rights = before_losing_rights);
