#include "shims.h"

#include "base/signal_set.h"
#include "record/recording.h"
#include "unwind/unwind.h"

#include <stdlib.h>

struct shim_table {
    struct record_table table;
};

struct shim_table *shim_table_new(size_t max_words)
{
    struct shim_table *made = calloc(1, sizeof *made);
    made->table.max_length = max_words;
    /* No record may be at position 0. */
    record_table_draft(&made->table, 1);
    record_table_append(&made->table, 1);
    return made;
}

size_t shim_table_intern(struct shim_table *table, const uint64_t *words, size_t count)
{
    memcpy(record_table_draft(&table->table, count), words, count * sizeof *words);
    return record_table_intern(&table->table, count, 0, true);
}

void shim_table_free(struct shim_table *table)
{
    record_table_deinit(&table->table);
    free(table);
}

static struct recording recording;

int shim_recording_open(const char *path)
{
    unwind_init();
    BLOCK_SIGNALS(saved);
    struct recording_options options = {
        .path = path, .period = MILLISECOND, .max_size = 1 << 26, .origin.command = "test"};
    recordings_note_period(options.period);
    return recording_open(&recording, &options);
}

void shim_recording_add(const uint64_t *frames, uint32_t depth, int64_t count)
{
    BLOCK_SIGNALS(saved);
    recordings_add(&(struct sample){.frames = frames, .depth = depth, .thread_name = "main"},
                   count);
}

void shim_recording_flush(void)
{
    BLOCK_SIGNALS(saved);
    recording_flush(&recording);
}

void shim_recording_note_slow_disk(void)
{
    recording.output.pacing.resume_at = INT64_MAX;
}

void shim_recording_close(void)
{
    BLOCK_SIGNALS(saved);
    recording_close(&recording);
}
