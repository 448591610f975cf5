/* The profile's records as they stand in the file, each stored once, with an index to find them
 * and a note of which counts the file lacks. Positions are in words, and are never 0.
 * Signal-safe; the caller does the locking. */
#pragma once

#include "base/memory.h"

/* Words [first, limit), within one page of the file. */
struct span {
    uint32_t first, limit;
};

/* Flushing starts long before this many, so it is reached only while a write stalls. */
enum {
    MAX_CHANGED_SPANS = 512
};

struct record_table {
    struct buffer image, index;
    size_t length, max_length;
    size_t indexed, slot_count;
    size_t copied; /* later words will reach the file as they are by then */
    size_t changed_count;
    bool changes_overflowed;
    struct span changed[MAX_CHANGED_SPANS];
};

static inline uint64_t *record_table_words(const struct record_table *table)
{
    return table->image.data;
}

/* Room at the end to compose a record in, or NULL. Earlier pointers into the table are void. */
uint64_t *record_table_draft(struct record_table *table, size_t length);

/* The draft has one word that takes no part in comparing: an id or a count, at index `variable`.
 * Returns the position of that word in the equal record, or 0 if there is none. With `may_add`, a
 * new record is kept, if the size limit allows. */
size_t record_table_intern(struct record_table *table, size_t length, size_t variable,
                           bool may_add);

/* Keeps the draft without indexing it, whatever the size limit. */
void record_table_append(struct record_table *table, size_t length);

void record_table_set(struct record_table *table, size_t position, uint64_t value);

/* For words [first, limit) that the caller has changed. */
void record_table_note_change(struct record_table *table, size_t first, size_t limit);

void record_table_deinit(struct record_table *table);
