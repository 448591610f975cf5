#include "record/timeline/timeline.h"

#include "base/hot.h"
#include "base/kernel/system.h"

#include <string.h>

_Static_assert((int)MAX_LABELS <= (int)TIMELINE_MAX_SPANS, "a mask has a bit for each label");

enum {
    NOTE_HEAD = 3,
    /* No two counts are this close, as each has a context note in front. */
    POSITIONS_PER_NUMBER = 8,
    WAIT_SLOTS = 4096,
    START_SLOTS = 251, /* a prime, since the ids of notes are evenly spaced */
    /* A wait goes on if its next part starts within this many periods of where the last ended. */
    WAIT_TOLERANCE = 2,
    LONGEST_ENTRY = (4 + MAX_LABELS) * VARINT_MAX_BYTES
};

struct entry {
    uint32_t stack, label_count;
    int64_t time; /* of its end, on the monotonic clock */
    int64_t count;
    int64_t starts[MAX_LABELS];
};

/* A wait is logged as it begins, and the rest of it when it is over. If the process is killed
 * first, the reader adds what the count has more than the log to the stack's last entry. */
struct open_wait {
    pid_t thread_id; /* 0 if the slot is free */
    struct entry rest;
};

/* What the reader knows of a thread's labels, until the block ends. */
struct logged_starts {
    uint32_t thread, block_number;
    int64_t starts[MAX_LABELS];
};

void timeline_init(struct timeline *timeline, struct record_table *table, int64_t origin,
                   int64_t period)
{
    *timeline = (struct timeline){.origin = origin, .period = period};
    timeline_blocks_init(&timeline->blocks, table);
    uint64_t note[] = {0, 2, FORMAT_TAG | FORMAT_TIMELINE, timeline->origin};
    uint64_t *draft = record_table_draft(table, ARRAY_SIZE(note));
    if (draft) {
        memcpy(draft, note, sizeof note);
        record_table_append(table, ARRAY_SIZE(note));
    }
}

void timeline_deinit(struct timeline *timeline)
{
    buffer_deinit(&timeline->numbers);
    buffer_deinit(&timeline->waits);
    buffer_deinit(&timeline->threads);
    buffer_deinit(&timeline->starts);
    timeline_blocks_deinit(&timeline->blocks);
}

/* Numbers the sample records as the reader will. The file's header reads as a note. */
RARE static bool number_new_stacks(struct timeline *timeline, const struct record_table *table)
{
    const uint64_t *words = record_table_words(table);
    size_t most = table->length / POSITIONS_PER_NUMBER + 1;
    if (!buffer_reserve(&timeline->numbers, most * sizeof(uint32_t)) ||
        !buffer_reserve(&timeline->threads, most * sizeof(uint32_t)))
        return false;
    uint32_t thread = 0;
    for (size_t at = timeline->numbered_length; at < table->length; at += 2 + words[at + 1]) {
        bool is_blocking = words[at + 2] == (FORMAT_TAG | FORMAT_BLOCKING);
        if (words[at + 2] == (FORMAT_TAG | FORMAT_CONTEXT)) {
            thread = ((const struct format_context *)(words + at + NOTE_HEAD))->thread;
        } else if (is_blocking ||
                   (at && (words[at] || (words[at + 2] & ~FORMAT_KIND_MASK) != FORMAT_TAG))) {
            size_t position = is_blocking ? at + NOTE_HEAD : at;
            ((uint32_t *)timeline->threads.data)[timeline->stack_count] = thread;
            ((uint32_t *)timeline->numbers.data)[position / POSITIONS_PER_NUMBER] =
                timeline->stack_count++;
        }
    }
    timeline->numbered_length = table->length;
    return true;
}

RARE static bool begin_block(struct timeline *timeline, struct record_table *table)
{
    timeline->time = timeline->latest;
    timeline->used = 0;
    timeline->block =
        timeline_blocks_begin(&timeline->blocks, table, timeline->stack_count, timeline->time);
    return timeline->block;
}

/* Returns false if it does not fit in the block. */
HOT static bool append(struct timeline *timeline, struct record_table *table, const uint8_t *bytes,
                       size_t size)
{
    if (!timeline->block || timeline->used + size > TIMELINE_BLOCK_BYTES)
        return false;
    size_t offset = timeline->block * sizeof(uint64_t) +
                    offsetof(struct format_timeline_block, entries) + timeline->used;
    copy_bytes((char *)record_table_words(table) + offset, bytes, size);
    record_table_note_change(table, offset / sizeof(uint64_t),
                             (offset + size - 1) / sizeof(uint64_t) + 1);
    timeline->used += size;
    return true;
}

static int64_t age_at(const struct timeline *timeline, int64_t ticks, int64_t start)
{
    return timeline->origin + timeline_nanoseconds(ticks, timeline->period) - start;
}

/* The labels whose starts the reader does not know. It takes them as told from now on. */
static unsigned take_new_starts(struct timeline *timeline, const struct entry *entry)
{
    unsigned mask = (1U << entry->label_count) - 1;
    if (!buffer_reserve(&timeline->starts, START_SLOTS * sizeof(struct logged_starts)))
        return mask;
    uint32_t thread = ((const uint32_t *)timeline->threads.data)[entry->stack];
    struct logged_starts *logged =
        (struct logged_starts *)timeline->starts.data + thread % START_SLOTS;
    if (logged->thread != thread || logged->block_number != timeline->blocks.last_number)
        *logged = (struct logged_starts){thread, timeline->blocks.last_number, {0}};
    for (uint32_t i = 0; i < entry->label_count; i++) {
        if (logged->starts[i] && logged->starts[i] == entry->starts[i])
            mask &= ~(1U << i);
        logged->starts[i] = entry->starts[i];
    }
    return mask;
}

HOT static bool append_entry(struct timeline *timeline, struct record_table *table,
                             const struct entry *entry, int64_t ticks)
{
    unsigned mask = entry->label_count ? take_new_starts(timeline, entry) : 0;
    uint8_t bytes[LONGEST_ENTRY];
    uint8_t *end =
        timeline_put_sample(bytes, entry->stack, ticks - timeline->time, entry->count, mask);
    if (mask)
        end = varint_put(end, mask);
    for (; mask; mask &= mask - 1)
        end = varint_put(end, zigzag(age_at(timeline, ticks, entry->starts[__builtin_ctz(mask)])));
    return append(timeline, table, bytes, end - bytes);
}

HOT static void log_entry(struct timeline *timeline, struct record_table *table,
                          const struct entry *entry)
{
    int64_t ticks = (entry->time - timeline->origin) * TIMELINE_TICKS_PER_PERIOD / timeline->period;
    if (append_entry(timeline, table, entry, ticks) ||
        (begin_block(timeline, table) && append_entry(timeline, table, entry, ticks)))
        timeline->time = ticks;
    timeline->latest = ticks > timeline->latest ? ticks : timeline->latest;
}

static void end_wait(struct timeline *timeline, struct record_table *table, struct open_wait *wait)
{
    if (wait->thread_id && wait->rest.count)
        log_entry(timeline, table, &wait->rest);
    wait->thread_id = 0;
}

static bool continues(const struct timeline *timeline, const struct entry *rest,
                      const struct entry *entry)
{
    int64_t gap = entry->time - entry->count * timeline->period - rest->time;
    return rest->stack == entry->stack &&
           (gap < 0 ? -gap : gap) <= WAIT_TOLERANCE * timeline->period &&
           memcmp(rest->starts, entry->starts, entry->label_count * sizeof *entry->starts) == 0;
}

/* Returns true if the entry only makes the thread's wait longer. */
__attribute__((noinline)) static bool follow_waits(struct timeline *timeline,
                                                   struct record_table *table,
                                                   const struct sample *sample,
                                                   const struct entry *entry)
{
    if (!sample->thread_id ||
        !buffer_reserve(&timeline->waits, WAIT_SLOTS * sizeof(struct open_wait)))
        return false;
    struct open_wait *wait =
        (struct open_wait *)timeline->waits.data + (uint32_t)sample->thread_id % WAIT_SLOTS;
    if (wait->thread_id == sample->thread_id && continues(timeline, &wait->rest, entry)) {
        wait->rest.count += entry->count;
        wait->rest.time += entry->count * timeline->period;
        return true;
    }
    if (sample->state != FORMAT_STATE_RUNNING || wait->thread_id == sample->thread_id)
        end_wait(timeline, table, wait);
    if (sample->state != FORMAT_STATE_RUNNING) {
        *wait = (struct open_wait){sample->thread_id, *entry};
        wait->rest.count = 0;
    }
    return false;
}

HOT void timeline_add(struct timeline *timeline, struct record_table *table, size_t position,
                      const struct sample *sample, int64_t count)
{
    if (count <= 0 ||
        (position >= timeline->numbered_length && !number_new_stacks(timeline, table)))
        return;
    struct entry entry = {
        .stack = ((const uint32_t *)timeline->numbers.data)[position / POSITIONS_PER_NUMBER],
        .label_count = sample->label_count,
        .time = sample->time ? sample->time : time_now(CLOCK_MONOTONIC),
        .count = count,
    };
    for (uint32_t i = 0; i < sample->label_count; i++)
        entry.starts[i] = sample->labels[i].start;
    if ((sample->state == FORMAT_STATE_RUNNING && !timeline->waits.data) || sample->holder ||
        !follow_waits(timeline, table, sample, &entry))
        log_entry(timeline, table, &entry);
}

static bool append_span_end(struct timeline *timeline, struct record_table *table, int64_t start,
                            int64_t end)
{
    uint8_t bytes[LONGEST_ENTRY], *next = varint_put(bytes, TIMELINE_SPAN_END);
    next = varint_put(next, zigzag(age_at(timeline, timeline->time, start)));
    next = varint_put(next, end > start ? (end - start) / MICROSECOND : 0);
    return append(timeline, table, bytes, next - bytes);
}

void timeline_end_span(struct timeline *timeline, struct record_table *table, int64_t start,
                       int64_t end)
{
    if (!append_span_end(timeline, table, start, end) && begin_block(timeline, table))
        append_span_end(timeline, table, start, end);
}

void timeline_finish(struct timeline *timeline, struct record_table *table)
{
    struct open_wait *waits = timeline->waits.data;
    for (size_t i = 0; waits && i < WAIT_SLOTS; i++)
        if (waits[i].thread_id)
            end_wait(timeline, table, &waits[i]);
}
