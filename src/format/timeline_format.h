/* The timeline of a time profile: notes of kind FORMAT_TIMELINE and FORMAT_TIMELINE_BLOCK.
 * See doc/reference/time-profile-format.md. The library reads it too, to make it coarser.
 * Signal-safe. */
#pragma once

#include "format/varint.h"

#include <stddef.h>

struct format_timeline {
    uint64_t origin; /* the monotonic clock, in nanoseconds, at the process note's start time */
};

/* Times in blocks count from the origin, in ticks. */
#define TIMELINE_TICKS_PER_PERIOD 32

enum {
    TIMELINE_BLOCK_BYTES = 976, /* so that the note has 1 KiB */
    TIMELINE_MAX_SPANS = 8      /* of one sample */
};

/* Blocks are numbered from 1 as they are filled. Coarse ones take the place of a run of numbers,
 * and count only if all their parts are whole. */
struct format_timeline_block {
    uint64_t numbers; /* the first in the low 32 bits, and the last in the high ones */
    uint64_t time;    /* that the first entry's step counts from */
    uint64_t parts;   /* see timeline_parts; 0 unless it is coarse */
    uint8_t entries[TIMELINE_BLOCK_BYTES];
};

/* FNV-1a, over the entries. */
static inline uint32_t timeline_checksum(const uint8_t *entries)
{
    uint32_t hash = 2166136261;
    for (size_t i = 0; i < TIMELINE_BLOCK_BYTES; i++)
        hash = (hash ^ entries[i]) * 16777619;
    return hash;
}

static inline uint64_t timeline_parts(uint16_t index, uint16_t count, const uint8_t *entries)
{
    return (uint64_t)timeline_checksum(entries) << 32 | (uint32_t)count << 16 | index;
}

/* An entry is a series of varints, and the first says which kind. Steps and ages are zigzagged. A
 * stack is the place of its sample record among those of the file, counting from 0.
 *
 *   (stack + 1) << 2 | flags, step in time, [count], [mask, age...]
 *       `count` periods, or 1, that ended then. For each bit of the mask, the label with that index
 *       was set `age` nanoseconds before. Other labels were set when those of the same thread note
 *       and index last were in this block.
 *   1, age, length in microseconds
 *       The labels that were set `age` nanoseconds before the last entry's time lasted this long.
 *   2, step to its end, length, (step in stacks << 1 | has count, [count])..., 0
 *       A window with these periods in it. The steps count from stack -1.
 *   0
 *       The end. */
enum {
    TIMELINE_END = 0,
    TIMELINE_SPAN_END = 1,
    TIMELINE_WINDOW = 2,
    TIMELINE_HAS_COUNT = 1 << 0,
    TIMELINE_HAS_SPANS = 1 << 1,
    TIMELINE_FLAG_BITS = 2
};

/* An entry, or one stack of a window. */
struct timeline_item {
    enum {
        ITEM_SAMPLE,
        ITEM_SPAN_END,
        ITEM_IN_WINDOW
    } kind;
    int64_t time;   /* of its end */
    int64_t length; /* of a window in ticks, or of a span in microseconds */
    uint64_t stack, count;
    unsigned mask;
    int64_t ages[TIMELINE_MAX_SPANS]; /* those in the mask; the first for the end of a span */
};

struct timeline_cursor {
    struct varint_reader bytes;
    bool is_in_window;
    struct timeline_item item;
};

static inline struct timeline_cursor timeline_cursor_at(const uint8_t *entries, uint64_t time)
{
    return (struct timeline_cursor){.bytes = {entries, entries + TIMELINE_BLOCK_BYTES, false},
                                    .item.time = (int64_t)time};
}

static inline void timeline_take_step(struct timeline_cursor *cursor)
{
    uint64_t step = unzigzag(varint_take(&cursor->bytes));
    cursor->item.time = (int64_t)(cursor->item.time + step);
}

static inline bool timeline_next(struct timeline_cursor *cursor)
{
    struct varint_reader *bytes = &cursor->bytes;
    struct timeline_item *item = &cursor->item;
    uint64_t head = varint_take(bytes);
    while (cursor->is_in_window ? !head : head == TIMELINE_WINDOW) {
        if ((cursor->is_in_window = !cursor->is_in_window)) {
            timeline_take_step(cursor);
            item->length = (int64_t)varint_take(bytes);
            item->stack = UINT64_MAX;
        }
        head = varint_take(bytes);
    }
    if (cursor->is_in_window) {
        item->kind = ITEM_IN_WINDOW;
        item->stack += head >> 1;
        item->count = head & TIMELINE_HAS_COUNT ? varint_take(bytes) : 1;
    } else if (head == TIMELINE_SPAN_END) {
        item->kind = ITEM_SPAN_END;
        item->ages[0] = unzigzag(varint_take(bytes));
        item->length = (int64_t)varint_take(bytes);
    } else if (head >> TIMELINE_FLAG_BITS) {
        item->kind = ITEM_SAMPLE;
        item->stack = (head >> TIMELINE_FLAG_BITS) - 1;
        timeline_take_step(cursor);
        item->count = head & TIMELINE_HAS_COUNT ? varint_take(bytes) : 1;
        item->mask = head & TIMELINE_HAS_SPANS ? (uint8_t)varint_take(bytes) : 0;
        for (unsigned left = item->mask; left; left &= left - 1)
            item->ages[__builtin_ctz(left)] = unzigzag(varint_take(bytes));
    } else {
        return false;
    }
    return !bytes->is_cut;
}

/* Writes a sample's entry up to its mask, and returns the end. */
static inline uint8_t *timeline_put_sample(uint8_t *into, uint64_t stack, int64_t step,
                                           uint64_t count, bool has_spans)
{
    unsigned flags = (count != 1 ? TIMELINE_HAS_COUNT : 0) | (has_spans ? TIMELINE_HAS_SPANS : 0);
    into = varint_put(into, (stack + 1) << TIMELINE_FLAG_BITS | flags);
    into = varint_put(into, zigzag(step));
    return count != 1 ? varint_put(into, count) : into;
}

/* The product is rounded towards 0, and wraps if the ticks come from a damaged file. */
static inline int64_t timeline_nanoseconds(int64_t ticks, int64_t period)
{
    return (int64_t)((uint64_t)ticks * (uint64_t)period) / TIMELINE_TICKS_PER_PERIOD;
}
