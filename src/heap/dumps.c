#include "heap/dumps.h"

#include "base/message.h"
#include "base/process.h"
#include "base/signal_set.h"
#include "base/text.h"
#include "heap/dump_files.h"
#include "heap/dump_text.h"

#include <errno.h>

/* Others may make a dump due while one is written. They do not wait, so the writer looks again. */
enum {
    MOST_DUMPS_IN_A_ROW = 3
};

/* Taken before heap_lock, and held while writing. Opening and closing need both. */
static struct lock lock;

static struct output {
    uint64_t id;
    struct dump_files files;
    struct schedule schedule; /* under heap_lock */
    bool has_complained;
} outputs[MAX_HEAP_PROFILES];

static uint64_t last_id;
static _Atomic int64_t next_alarm = INT64_MAX;

static bool has_files(unsigned index)
{
    return outputs[index].files.given[0];
}

/* The caller holds heap_lock. */
static void set_alarm(void)
{
    int64_t first = INT64_MAX;
    FOR_EACH_PROFILE(heap_open_profiles)
    first = outputs[index].schedule.alarm < first ? outputs[index].schedule.alarm : first;
    next_alarm = first;
}

/* `kind` is what the schedule is to take this dump for. */
static size_t compose(unsigned index, struct buffer *text, enum dump_kind kind)
{
    HOLD(&heap_lock);
    if (kind != DUMP_NONE) {
        schedule_note_dump(&outputs[index].schedule, &heap_profiles[index].sites.total, kind);
        set_alarm();
    }
    return dump_text_write(text, &heap_profiles[index]);
}

static int write_own(unsigned index, enum dump_kind kind)
{
    int64_t start = time_now(CLOCK_THREAD_CPUTIME_ID);
    struct buffer text = {0};
    size_t length = compose(index, &text, kind);
    int error = length
                    ? dump_files_write(&outputs[index].files, text.data, length, kind == DUMP_DRAFT)
                    : ENOMEM;
    buffer_deinit(&text);
    HOLD(&heap_lock);
    schedule_charge(&outputs[index].schedule, time_now(CLOCK_THREAD_CPUTIME_ID) - start);
    return error;
}

/* For dumps that nobody is waiting for. */
static void write_or_complain(unsigned index, enum dump_kind kind)
{
    struct output *output = &outputs[index];
    int error = write_own(index, kind);
    if (error && !output->has_complained)
        message("cannot write a heap dump for ", output->files.given, ": ", error_text(error));
    output->has_complained = error != 0;
}

static bool begin(unsigned index, const struct heap_options *options,
                  struct dump_intervals intervals)
{
    HOLD(&heap_lock);
    schedule_init(&outputs[index].schedule, intervals);
    outputs[index].has_complained = false;
    bool has_begun = heap_profile_open(index, options);
    set_alarm();
    return has_begun;
}

static void end(unsigned index)
{
    dump_files_close(&outputs[index].files);
    HOLD(&heap_lock);
    heap_profile_close(index);
    set_alarm();
}

int dumps_open(const struct heap_options *options, const struct dump_options *dump_options,
               uint64_t *id)
{
    BLOCK_SIGNALS(saved);
    HOLD(&lock);
    unsigned index = id ? __builtin_ctz(~(heap_open_profiles | 1)) : 0;
    if (index == MAX_HEAP_PROFILES || heap_open_profiles & 1U << index)
        return EBUSY;
    struct dump_files *files = &outputs[index].files;
    int error = dump_files_open(files, dump_options->path, dump_options->is_numbered,
                                dump_options->is_child);
    if (error)
        return error;
    files->most_kept = dump_options->most_kept;
    if (!begin(index, options, dump_options->intervals))
        return ENOMEM;
    /* An empty draft claims the name, and shows at once whether the path can be written. */
    if (has_files(index) && !files->is_child && (error = write_own(index, DUMP_DRAFT))) {
        end(index);
        return error;
    }
    if (id)
        *id = outputs[index].id = ++last_id;
    return 0;
}

static int find(uint64_t id)
{
    FOR_EACH_PROFILE(heap_open_profiles)
    if (outputs[index].id == id)
        return index;
    return -1;
}

/* Declares `index`, and holds the lock to the end of the block. */
#define FIND_OR_RETURN(id)                                                                         \
    if (!process_is_ours())                                                                        \
        return ESRCH;                                                                              \
    BLOCK_SIGNALS(saved);                                                                          \
    HOLD(&lock);                                                                                   \
    int index = find(id);                                                                          \
    if (index < 0)                                                                                 \
    return ESRCH

int dumps_write(uint64_t id, const char *path)
{
    FIND_OR_RETURN(id);
    if (!path)
        return has_files(index) ? write_own(index, DUMP_FINISHED) : EINVAL;
    struct buffer text = {0};
    size_t length = compose(index, &text, DUMP_NONE);
    int error = length ? dump_file_replace(path, text.data, length) : ENOMEM;
    buffer_deinit(&text);
    return error;
}

int dumps_set_path(uint64_t id, const char *path)
{
    FIND_OR_RETURN(id);
    struct dump_files *files = &outputs[index].files;
    dump_files_close(files);
    HOLD(&heap_lock);
    int error = dump_files_open(files, path, false, true);
    memcpy(files->stem, files->given, sizeof files->stem);
    return error;
}

int dumps_get_text(uint64_t id, struct buffer *text, size_t *length)
{
    FIND_OR_RETURN(id);
    *length = compose(index, text, DUMP_NONE);
    return *length ? 0 : ENOMEM;
}

int dumps_close(uint64_t id, bool wants_last_dump)
{
    FIND_OR_RETURN(id);
    int error = wants_last_dump && has_files(index) ? write_own(index, DUMP_FINISHED) : 0;
    if (!wants_last_dump)
        dump_files_remove_draft(&outputs[index].files);
    end(index);
    return error;
}

int dumps_get_status(uint64_t id, struct heap_status *status, char *path, size_t capacity)
{
    FIND_OR_RETURN(id);
    struct text text = text_in(path, capacity);
    text_add(&text, outputs[index].files.newest);
    HOLD(&heap_lock);
    struct sites *sites = &heap_profiles[index].sites;
    *status = (struct heap_status){
        .total = sites->total,
        .sample_bytes = heap_profiles[index].options.sample_bytes,
        .samples = sites->samples,
        .lost_bytes = sites_account(sites, SITE_LOST)->allocated.bytes + sites->unfollowed_bytes,
    };
    return 0;
}

bool dumps_alarm_has_rung(void)
{
    return next_alarm != INT64_MAX && time_coarse() >= next_alarm;
}

static enum dump_kind due_kind(unsigned index)
{
    return has_files(index)
               ? schedule_check(&outputs[index].schedule, &heap_profiles[index].sites.total)
               : DUMP_NONE;
}

bool dumps_are_due(void)
{
    bool are_due = false;
    FOR_EACH_PROFILE(heap_open_profiles)
    are_due |= due_kind(index) != DUMP_NONE;
    return are_due;
}

void dumps_write_due(void)
{
    if (!lock_try(&lock))
        return;
    FOR_EACH_PROFILE(heap_open_profiles)
    {
        for (int turn = 0; turn < MOST_DUMPS_IN_A_ROW; turn++) {
            lock_acquire(&heap_lock);
            enum dump_kind kind = due_kind(index);
            lock_release(&heap_lock);
            if (kind == DUMP_NONE)
                break;
            write_or_complain(index, kind);
        }
    }
    lock_release(&lock);
}

void dumps_after_fork(void)
{
    unsigned were_open = heap_open_profiles;
    lock_reset(&lock);
    heap_profiles_forget();
    FOR_EACH_PROFILE(were_open)
    {
        dump_files_branch(&outputs[index].files);
        begin(index, &heap_profiles[index].options, outputs[index].schedule.intervals);
    }
}

/* A child that has nothing to say leaves no file. */
static void write_all(enum dump_kind kind)
{
    FOR_EACH_PROFILE(heap_open_profiles)
    if (has_files(index) && (!outputs[index].files.is_child || heap_profiles[index].sites.samples))
        write_or_complain(index, kind);
}

void dumps_before_exec(void)
{
    HOLD(&lock);
    write_all(DUMP_DRAFT);
}

void dumps_finish(void)
{
    HOLD(&lock);
    write_all(DUMP_FINISHED);
    FOR_EACH_PROFILE(heap_open_profiles)
    end(index);
}
