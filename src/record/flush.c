#include "record/flush.h"

#include "base/hot.h"
#include "base/message.h"
#include "record/background.h"

#include <errno.h>

enum {
    WORD = sizeof(uint64_t)
};

RARE static void complain(struct recording *recording, const char *what, const char *detail)
{
    if (!recording->has_complained)
        message(recording->output.path, what, detail);
    recording->has_complained = true;
}

static bool has_samples(struct recording *recording)
{
    HOLD(&recording->lock);
    return recording->totals.samples;
}

static size_t record_length(const uint64_t *record)
{
    return 2 + record[1];
}

/* Copies words out, since the table may move while they are written. The caller holds its lock. */
HOT_IN_FLUSH static bool stage(struct recording *recording, size_t first, size_t limit)
{
    size_t size = (limit - first) * WORD;
    if (!buffer_reserve(&recording->staging, size + LAYOUT_PADDING_HEAD))
        return false;
    copy_bytes(recording->staging.data, record_table_words(&recording->encoder.table) + first,
               size);
    return true;
}

/* Returns the size of the next batch of records that the file lacks. An empty file gets
 * `first_length` words. */
static size_t stage_new_records(struct recording *recording, size_t first_length,
                                size_t *object_count)
{
    HOLD(&recording->lock);
    struct record_table *table = &recording->encoder.table;
    const uint64_t *words = record_table_words(table);
    size_t first = recording->layout.records_end / WORD;
    size_t limit = first ? first : first_length;
    while (first && limit < table->length &&
           (limit + record_length(words + limit) - first) * WORD <= LAYOUT_MAX_APPEND)
        limit += record_length(words + limit);
    if (!stage(recording, first, limit))
        return 0;
    table->copied = limit;
    *object_count = recording->encoder.objects_described;
    return (limit - first) * WORD;
}

static int write_new_records(struct recording *recording, size_t first_length)
{
    /* Other threads keep adding: stop at the first batch that was not full. */
    for (bool has_more = true; has_more;) {
        size_t object_count = 0, size = stage_new_records(recording, first_length, &object_count);
        has_more = size && (!recording->layout.size || size > LAYOUT_MAX_APPEND / 2);
        int error =
            size ? file_layout_append(&recording->layout, recording->output.descriptor.number,
                                      recording->staging.data, size, object_count)
                 : 0;
        if (error)
            return error;
    }
    return 0;
}

/* While the file cannot grow, it counts the stacks that it lacks as lost, so its total is right. */
static bool account_for_missing_records(struct recording *recording, int error)
{
    HOLD(&recording->lock);
    struct record_table *table = &recording->encoder.table;
    const uint64_t *words = record_table_words(table);
    uint64_t missing = recording->overflow;
    table->copied = recording->layout.records_end / WORD;
    for (size_t i = table->copied; error && i && i < table->length; i += record_length(words + i))
        missing += words[i];
    record_table_set(table, recording->encoder.overflow_position, missing);
    bool reached_limit = !error && recording->encoder.takes_new_records && recording->overflow;
    recording->encoder.takes_new_records = !error;
    return reached_limit;
}

static bool stage_changed_span(struct recording *recording, struct span *span)
{
    HOLD(&recording->lock);
    struct record_table *table = &recording->encoder.table;
    if (table->changes_overflowed ||
        (table->changed_count > 1 && pacing_is_slow(&recording->output.pacing))) {
        table->changed[0] = (struct span){0, table->copied};
        table->changed_count = 1;
        table->changes_overflowed = false;
    }
    while (table->changed_count) {
        *span = table->changed[--table->changed_count];
        span->limit = span->limit < table->copied ? span->limit : table->copied;
        if (span->first < span->limit)
            return stage(recording, span->first, span->limit);
    }
    return false;
}

static int write_changed_counts(struct recording *recording)
{
    struct span span;
    /* On a slow disk the first span has them all, and other threads would keep adding more. */
    int most_turns = pacing_is_slow(&recording->output.pacing) ? 1 : MAX_CHANGED_SPANS;
    for (int turn = 0; turn < most_turns && stage_changed_span(recording, &span); turn++) {
        int error = file_write(recording->output.descriptor.number, recording->staging.data,
                               (span.limit - span.first) * WORD, (off_t)span.first * WORD);
        if (error) {
            HOLD(&recording->lock);
            recording->encoder.table.changes_overflowed = true;
            return error;
        }
    }
    return 0;
}

HOT_IN_FLUSH static bool check_file(struct recording *recording)
{
    enum output_state state = output_file_check(&recording->output, recording->layout.size);
    if (state == OUTPUT_INTACT)
        return true;
    if (state == OUTPUT_GONE) {
        /* background_create has told why. */
        recording->has_complained |= recording->output.is_background;
        complain(recording,
                 recording->output.is_put_off
                     ? ": no file for a child can be made beside it"
                     : " was removed, closed or replaced, and cannot be opened again",
                 "");
        return false;
    }
    if (!recording->is_withdrawn)
        complain(recording, state == OUTPUT_REMOVED ? " was removed" : " was truncated",
                 "; writing it again");
    recording->is_withdrawn = false;
    recording->layout = (struct file_layout){
        .counted_path = recording->output.is_background ? recording->output.path : NULL,
        .scratch = recording->layout.scratch};
    return true;
}

HOT_IN_FLUSH static void note_outcome(struct recording *recording, int error)
{
    if (error == EDQUOT && recording->output.is_background)
        background_complain(recording->output.path, error);
    else if (error)
        complain(recording, " will lack samples, since it cannot be written: ", error_text(error));
    HOLD(&recording->lock);
    recording->totals.error = error;
    recording->totals.file_size = recording->layout.size;
}

static bool needs_file(struct recording *recording)
{
    return !recording->is_withdrawn || has_samples(recording);
}

static void tell_if_moved(struct recording *recording)
{
    if (recording->output.has_moved && has_samples(recording)) {
        recording->output.has_moved = false;
        message("this process may not write where it was told; its profile is ",
                recording->output.path);
    }
}

HOT_IN_FLUSH static void write_changes(struct recording *recording)
{
    int error = write_new_records(recording, recording->encoder.preamble_length);
    if (account_for_missing_records(recording, error))
        complain(recording, " has reached its size limit; new stacks are counted as lost",
                 " (raise NPROF_MAX_SIZE)");
    int later_error = write_changed_counts(recording);
    note_outcome(recording, error ? error : later_error);
}

HOT_IN_FLUSH static bool prepare_file(struct recording *recording)
{
    if (!check_file(recording)) {
        note_outcome(recording, ENOENT);
        return false;
    }
    tell_if_moved(recording);
    return true;
}

void flush_create_file(struct recording *recording)
{
    if (prepare_file(recording))
        write_changes(recording);
}

HOT_IN_FLUSH void flush_changes(struct recording *recording)
{
    int64_t start = time_coarse();
    if (recording->output.is_stream || !needs_file(recording) || !prepare_file(recording))
        return;
    write_changes(recording);
    if (recording->layout.size)
        pacing_note(&recording->output.pacing, start, recording->output.descriptor.number, 0);
}

static int write_whole(struct recording *recording)
{
    struct encoder *encoder = &recording->encoder;
    record_table_set(&encoder->table, encoder->overflow_position, recording->overflow);
    const uint64_t *words = record_table_words(&encoder->table);
    size_t size = encoder->table.length * WORD, objects = encoder->objects_described;
    int file = recording->output.descriptor.number;
    return recording->output.is_stream
               ? file_layout_stream(&recording->layout, file, words, size, objects)
               : file_layout_rewrite(&recording->layout, file, words, size, objects);
}

void flush_finish(struct recording *recording)
{
    struct output_file *output = &recording->output;
    if (!needs_file(recording) || !prepare_file(recording))
        return;
    /* Half a page of records leaves room for the ending, and SIGKILL does not split one page. */
    bool is_small = recording->encoder.table.length * WORD <= SMALL_PAGE / 2;
    /* A write that fails empties the file, so one that is known to be full does not risk it. */
    bool saves_time = pacing_is_slow(&output->pacing) && !recording->totals.error;
    if (output->is_stream || saves_time || !recording->layout.size || is_small) {
        size_t old_length = recording->layout.records_end / WORD;
        int error = write_whole(recording);
        if (!error || output->is_stream) {
            note_outcome(recording, error);
            return;
        }
        /* What it had fitted, and must not share a batch with what does not. */
        write_new_records(recording, old_length);
    }
    write_changes(recording);
    if (!recording->totals.error) {
        file_layout_finish(&recording->layout, output->descriptor.number);
        note_outcome(recording, 0);
    }
    if (output->is_background && !recording->layout.size)
        output_file_remove(output);
}
