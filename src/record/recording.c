#include "record/recording.h"

#include "base/events.h"
#include "base/hot.h"
#include "record/background.h"
#include "record/flush.h"

#include <errno.h>

/* Of what SIGKILL may take, up to this much is time that no signal has reported yet. */
#define UNREPORTED_TIME (20 * MILLISECOND)
#define IDLE_FLUSH_INTERVAL (500 * MILLISECOND) /* or `most_unsaved`, if that is longer */
/* So that the last write seldom has to queue behind another. */
#define SLOW_BACKGROUND_INTERVAL (2 * SECOND)
#define STATUS_INTERVAL (500 * MILLISECOND)

/* Each changed span is a write, and is searched for on every sample. */
enum {
    MOST_UNFLUSHED_SPANS = 64
};

/* A host that uses one part in this many of a core is flushed often enough by its samples alone,
 * which then need not read the clock. */
enum {
    BUSY_SHARE = 8
};

HOT_DATA static struct recording *_Atomic recordings;
HOT_DATA static _Atomic uint64_t clocks_used;
HOT_DATA static int64_t clock_period;
THREAD_LOCAL bool recordings_leave_writing_to_others;

HOT_IN_FLUSH static void update_status(struct recording *recording, bool is_due)
{
    HOLD(&recording->lock);
    int64_t now = time_coarse(), elapsed = now - recording->flushed_at;
    int64_t used = (int64_t)recording->unflushed * recording->period;
    recording->is_busy = used * BUSY_SHARE > elapsed;
    recording->unflushed = 0;
    recording->flushed_at = now;
    struct record_table *table = &recording->encoder.table;
    size_t status = recording->encoder.status_position;
    record_table_set(table, status + offsetof(struct format_status, clocks) / sizeof(uint64_t),
                     clocks_used);
    /* The duration costs a write of its own, unless the first page needs one anyway. */
    if (is_due || recording->flushed_at - recording->status_at >= STATUS_INTERVAL ||
        table->length * sizeof(uint64_t) <= SMALL_PAGE) {
        recording->status_at = recording->flushed_at;
        encoder_note_title(&recording->encoder);
        record_table_set(table,
                         status + offsetof(struct format_status, duration) / sizeof(uint64_t),
                         recording->flushed_at - recording->opened_at);
    }
}

/* The caller holds the file's lock. */
HOT_IN_FLUSH static void flush(struct recording *recording, bool is_requested)
{
    if (recording->is_open) {
        update_status(recording, is_requested);
        flush_changes(recording);
    }
}

/* What is asked of the thread that writes in the background. */
enum {
    TASK_FLUSH = 1,
    TASK_CREATE = 2,
    TASK_WITHDRAW = 4,
    TASK_CLOSE = 8
};

int recording_open(struct recording *recording, const struct recording_options *options)
{
    if (recording->output.tasks & TASK_CLOSE)
        return EBUSY; /* the disk has not taken its last use yet */
    HOLD(&recording->output.descriptor.lock);
    int error =
        output_file_open(&recording->output, options->path, options->claim, options->may_be_brief);
    if (error)
        return error;
    struct format_process process = {FORMAT_VERSION, options->measure, current_process_id(),
                                     time_now(CLOCK_REALTIME)};
    int64_t origin = time_now(CLOCK_MONOTONIC);
    if (!encoder_init(&recording->encoder, options->period, &process, &options->origin,
                      options->max_size)) {
        output_file_close(&recording->output);
        return ENOMEM;
    }
    timeline_init(&recording->timeline, &recording->encoder.table, origin, options->period);
    recording->encoder.preamble_length = recording->encoder.table.length;
    recording->layout = (struct file_layout){0};
    recording->staging = (struct buffer){0};
    recording->has_complained = recording->is_withdrawn = false;
    recording->totals = (struct recording_totals){.start_time = process.start_time};
    recording->measure = options->measure;
    recording->filter = options->filter;
    recording->is_dormant = options->is_dormant;
    recording->period = options->period;
    thinning_init(&recording->thinning, options->period, process.start_time);
    thinning_init(&recording->blocking_thinning, options->period, ~process.start_time);
    recording->most_unsaved =
        options->most_unsaved ? options->most_unsaved : USUAL_UNSAVED_MS * MILLISECOND;
    recording->opened_at = time_coarse();
    recording->overflow = 0;
    if (!recording->is_listed) {
        recording->is_listed = true;
        recording->next = recordings;
        recordings = recording;
    }
    recording->is_withdrawn = recording->output.is_put_off;
    recording->is_open = true;
    flush(recording, true);
    return 0;
}

static void remove_if_empty(struct recording *recording)
{
    if (recording->output.is_own && !recording->is_withdrawn &&
        !recording_totals(recording).samples) {
        output_file_remove(&recording->output);
        recording->is_withdrawn = true;
    }
}

static void finish(struct recording *recording);

static void do_tasks(struct recording *recording)
{
    HOLD(&recording->output.descriptor.lock);
    unsigned tasks = atomic_fetch_and(&recording->output.tasks, TASK_CLOSE);
    if (tasks & TASK_CLOSE) {
        finish(recording);
        recording->output.tasks = 0;
    } else if (tasks && recording->is_open) {
        if (tasks & TASK_WITHDRAW)
            remove_if_empty(recording);
        flush(recording, tasks != TASK_FLUSH);
        if (tasks & TASK_CREATE)
            flush_create_file(recording);
    }
}

/* Returns false if the caller must do the tasks. */
static bool pass_to_background(struct recording *recording)
{
    recording->output.was_requested = true;
    return background_request();
}

/* Whether its tasks need no disk, because it has no file and nothing to put in one. */
static bool is_untouched(struct recording *recording)
{
    return recording->output.is_background && !recording->output.was_requested &&
           !recording_totals(recording).samples;
}

static void request(struct recording *recording, unsigned task)
{
    recording->output.tasks |= task;
    if (!recording->output.is_background || (task == TASK_CLOSE && is_untouched(recording)) ||
        !pass_to_background(recording))
        do_tasks(recording);
}

void recordings_write_background(void)
{
    for (struct recording *each = recordings; each; each = each->next)
        if (each->output.is_background && each->output.tasks)
            do_tasks(each);
}

void recordings_take_over_background(void)
{
    for (struct recording *each = recordings; each; each = each->next) {
        if (each->output.is_background && each->is_open) {
            each->output.was_requested = true;
            each->output.tasks |= TASK_CREATE;
        }
    }
    recordings_write_background();
}

/* Some hosts change their user for every request, so it waits at most once for each file. */
static void before_losing_rights(uid_t next_user)
{
    (void)next_user;
    for (struct recording *each = recordings; each; each = each->next) {
        if (each->output.is_put_off && each->is_open && !recording_totals(each).file_size &&
            !atomic_exchange(&each->output.was_hurried, true)) {
            request(each, TASK_CREATE);
            background_await();
        }
    }
}

void recording_flush(struct recording *recording)
{
    HOLD(&recording->output.descriptor.lock);
    flush(recording, true);
}

void recording_withdraw_if_empty(struct recording *recording)
{
    if (recording->is_open && !is_untouched(recording))
        request(recording, TASK_WITHDRAW);
}

static bool stop_taking_samples(struct recording *recording)
{
    HOLD(&recording->lock);
    return atomic_exchange(&recording->is_open, false);
}

void recording_close(struct recording *recording)
{
    if (stop_taking_samples(recording))
        request(recording, TASK_CLOSE);
}

static void finish(struct recording *recording)
{
    remove_if_empty(recording);
    update_status(recording, true);
    timeline_finish(&recording->timeline, &recording->encoder.table);
    flush_finish(recording);
    timeline_deinit(&recording->timeline);
    output_file_close(&recording->output);
    record_table_deinit(&recording->encoder.table);
    buffer_deinit(&recording->layout.scratch);
    buffer_deinit(&recording->staging);
}

void recording_comment(struct recording *recording, const char *text)
{
    HOLD(&recording->lock);
    if (recording->is_open)
        encoder_comment(&recording->encoder, text);
}

void recording_set_dormant(struct recording *recording, bool is_dormant)
{
    HOLD(&recording->lock);
    recording->is_dormant = is_dormant;
}

struct recording_totals recording_totals(struct recording *recording)
{
    HOLD(&recording->lock);
    return recording->totals;
}

static bool is_stale(const struct recording *recording)
{
    int64_t age = time_coarse() - recording->flushed_at;
    return age >= IDLE_FLUSH_INTERVAL && age >= recording->most_unsaved;
}

/* Returns whether a flush is due. */
HOT static bool add(struct recording *recording, const struct sample *sample, int64_t count,
                    int64_t period)
{
    HOLD(&recording->lock);
    struct sample shorter;
    if (!recording->is_open || recording->is_dormant ||
        (recording->measure == FORMAT_MEASURE_CPU && sample->state != FORMAT_STATE_RUNNING) ||
        (recording->filter && !(sample = filter_apply(recording->filter, sample, &shorter))) ||
        (period != recording->period &&
         !(count = thinning_count(&recording->thinning, count * period))))
        return false;
    struct record_table *table = &recording->encoder.table;
    size_t position = encoder_find_count(&recording->encoder, sample);
    int64_t before = position ? record_table_words(table)[position] : recording->overflow;
    count = count < -before ? -before : count;
    if (position)
        record_table_set(table, position, before + count);
    else
        recording->overflow += count;
    timeline_add(&recording->timeline, table,
                 position ? position : recording->encoder.overflow_position, sample, count);

    recording->totals.samples += count;
    if (sample->is_outside_python && filter_has_adopted(sample))
        recording->totals.adopted += count;
    if (!position || sample->frames[0] >= FORMAT_LOST_ADDRESS)
        recording->totals.lost += count;
    else if (sample->cut)
        recording->totals.cut += count;
    /* Waiting time comes in large batches from many threads, and is flushed by the clock alone. */
    if (count > 0 && sample->state == FORMAT_STATE_RUNNING)
        recording->unflushed += count;
    int64_t unsaved = (int64_t)recording->unflushed * recording->period + UNREPORTED_TIME;
    return unsaved > recording->most_unsaved || table->changed_count >= MOST_UNFLUSHED_SPANS ||
           ((!recording->is_busy || recording->measure != FORMAT_MEASURE_CPU) &&
            is_stale(recording));
}

/* Blocking is no part of the totals. A holder that the filter leaves out stays unknown, so that its
 * part is not laid on the others. */
RARE static void add_blocking(struct recording *recording, const struct sample *sample,
                              int64_t count, int64_t period)
{
    HOLD(&recording->lock);
    if (!recording->is_open || recording->is_dormant || recording->measure == FORMAT_MEASURE_CPU ||
        (period != recording->period &&
         !(count = thinning_count(&recording->blocking_thinning, count * period))))
        return;
    struct sample shorter,
        unknown = {.thread_name = "", .lock = sample->lock, .holder = FORMAT_HOLDER_UNKNOWN};
    if (recording->filter && sample->thread_id) {
        const struct sample *kept = filter_apply(recording->filter, sample, &shorter);
        /* The watcher has counted a running holder already. */
        if (!kept && sample->depth && sample->state == FORMAT_STATE_RUNNING)
            return;
        sample = kept ? kept : &unknown;
    }
    struct record_table *table = &recording->encoder.table;
    size_t position = encoder_find_count(&recording->encoder, sample);
    if (position) {
        record_table_set(table, position, record_table_words(table)[position] + count);
        timeline_add(&recording->timeline, table, position, sample, count);
    }
}

/* Only the thread that writes waits for the disk. */
HOT static void flush_unless_busy(struct recording *recording)
{
    if (recording->output.is_background) {
        if (pacing_is_slow(&recording->output.pacing) &&
            time_coarse() - recording->flushed_at < SLOW_BACKGROUND_INTERVAL)
            return;
        if (!recording->is_open || atomic_fetch_or(&recording->output.tasks, TASK_FLUSH) ||
            pass_to_background(recording))
            return;
        recording->output.tasks &= ~TASK_FLUSH;
    }
    if (!pacing_says_wait(&recording->output.pacing) &&
        lock_try(&recording->output.descriptor.lock)) {
        flush(recording, false);
        lock_release(&recording->output.descriptor.lock);
    }
}

HOT void recording_add(struct recording *recording, const struct sample *sample, int64_t count,
                       int64_t period)
{
    if (count && sample->holder)
        add_blocking(recording, sample, count, period);
    else if (count && add(recording, sample, count, period) && !recordings_leave_writing_to_others)
        flush_unless_busy(recording);
}

HOT void recordings_add(const struct sample *sample, int64_t count)
{
    for (struct recording *each = recordings; each; each = each->next)
        recording_add(each, sample, count, clock_period);
}

/* Returns whether a flush is due: no sample may follow for a long time. */
static bool end_span(struct recording *recording, int64_t start, int64_t end)
{
    HOLD(&recording->lock);
    if (!recording->is_open || recording->is_dormant || !recording->totals.samples)
        return false;
    timeline_end_span(&recording->timeline, &recording->encoder.table, start, end);
    return end - start > recording->most_unsaved;
}

void recordings_end_span(int64_t start, int64_t end)
{
    for (struct recording *each = recordings; each; each = each->next)
        if (each->is_open && end_span(each, start, end))
            flush_unless_busy(each);
}

void recordings_note_period(int64_t period)
{
    clock_period = period;
}

HOT void recordings_warm_up(const struct sample *last)
{
    for (const struct recording *each = recordings; each; each = each->next) {
        warm(each, offsetof(struct recording, encoder.table.changed[8]));
        /* Without the lock, the table may be anywhere by now. */
        const struct record_table *table = &each->encoder.table;
        warm_if_present(record_table_words(table) + table->length,
                        (last->depth + last->script_depth) * sizeof(uint64_t) + 2 * CACHE_LINE);
    }
}

void recordings_flush(void)
{
    for (struct recording *each = recordings; each; each = each->next)
        flush_unless_busy(each);
}

void recordings_note_clocks(uint64_t clocks)
{
    clocks_used = clocks;
}

void recordings_add_clocks(uint64_t clocks)
{
    clocks_used |= clocks;
}

/* Drops them all without a write. */
static void after_fork(void)
{
    for (struct recording *each = recordings; each; each = each->next) {
        each->output.tasks = 0;
        lock_reset(&each->lock);
        lock_reset(&each->output.descriptor.lock);
        lock_reset(&each->output.spare.lock);
        each->was_open_at_fork = atomic_exchange(&each->is_open, false);
    }
}

ON_PROCESS_EVENTS(.after_fork = after_fork, .before_losing_rights = before_losing_rights);
