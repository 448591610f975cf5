/* Unwind tables that only an object's file can give: .debug_frame, which is not loaded, and an
 * .eh_frame that has no usable search table. They are read when first wanted, and kept for good.
 * Signal-safe. */
#pragma once

#include "unwind/cfi/cfi_section.h"
#include "unwind/file/ranges.h"
#include "unwind/objects.h"

/* It starts as zeros. */
struct file_tables {
    _Atomic enum {
        TABLES_UNREAD,
        TABLES_BEING_READ,
        TABLES_READ
    } state;
    bool is_go;
    struct indexed_section {
        struct cfi_section section;
        struct range *fdes; /* by their addresses in the file */
        size_t count;
    } eh_frame, debug_frame;
};

/* It finds nothing while another thread is reading the tables. */
bool file_tables_find(const struct placement *placement, bool needs_eh_frame, uintptr_t address,
                      struct fde *fde);

/* How often that has happened, in any thread. */
extern _Atomic unsigned file_tables_refusals;

/* Whether a failure to find an FDE is final. */
static inline bool file_tables_are_read(const struct placement *placement)
{
    return placement->object->file_tables->state == TABLES_READ;
}

static inline bool file_is_go(const struct placement *placement)
{
    return file_tables_are_read(placement) && placement->object->file_tables->is_go;
}
