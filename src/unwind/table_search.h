/* Finds a function's entry in a loaded object's .eh_frame. It reads nothing outside the segment
 * that holds the tables, whatever they say. Signal-safe. */
#pragma once

#include "unwind/objects.h"
#include "unwind/table_cursor.h"

/* The sorted index in .eh_frame_hdr. Both members count from the start of that section. */
struct table_index {
    const struct index_row {
        int32_t function, entry;
    } * rows;
    uint32_t count;
    const unsigned char *first, *limit; /* the segment */
};

bool table_index_open(const struct placement *placement, struct table_index *index);

struct table_entry {
    uintptr_t start;
    uint64_t code_factor;
    int64_t data_factor;
    bool is_signal_frame;
    struct cursor common_program, program;
};

/* An entry in a form that no compiler writes counts as none. */
bool table_search(const struct placement *placement, uintptr_t address, struct table_entry *entry);
