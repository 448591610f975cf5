#include "unwind/file/file_tables.h"

#include "base/events.h"
#include "base/hot.h"
#include "base/memory.h"
#include "unwind/file/object_file.h"

#include <stdatomic.h>

_Atomic unsigned file_tables_refusals;
static atomic_int readers;

/* The linker leaves the FDEs of functions that it has dropped, at address 0 or -1. */
static bool is_in_code(const struct object *object, const struct fde *fde)
{
    uintptr_t start = object->base + fde->start;
    for (int i = 0; i < object->segment_count; i++)
        if (start >= object->segments[i].start && start < object->segments[i].limit)
            return fde->start && fde->size && fde->size <= UINT32_MAX;
    return false;
}

/* Returns how many FDEs there are, and fills `fdes` unless it is NULL. */
static size_t list_fdes(const struct object *object, const struct cfi_section *section,
                        struct range *fdes)
{
    size_t count = 0;
    struct cursor record;
    for (const unsigned char *start = section->first;
         !(record = cfi_record_open(section, start)).failed; start = record.end) {
        struct fde fde;
        if (!fde_read(section, start, &fde) || !is_in_code(object, &fde))
            continue;
        if (fdes)
            fdes[count] = (struct range){fde.start, fde.size, start - section->first};
        count++;
    }
    return count;
}

static void read_section(const struct object *object, const struct object_file *file,
                         bool is_debug_frame, struct indexed_section *into)
{
    const ElfW(Shdr) *header =
        object_file_section(file, is_debug_frame ? ".debug_frame" : ".eh_frame");
    struct file_part part = object_file_read(file, header);
    if (!part.data)
        return;
    const unsigned char *first = part.data;
    into->section = (struct cfi_section){first, first + part.size, header->sh_addr, is_debug_frame};
    size_t count = list_fdes(object, &into->section, NULL);
    if (!count || !(into->fdes = memory_map(count * sizeof *into->fdes))) {
        file_part_free(&part);
        return;
    }
    into->count = list_fdes(object, &into->section, into->fdes);
    ranges_sort(into->fdes, into->count);
}

static void read_tables(const struct object *object, bool needs_eh_frame)
{
    struct object_file file;
    if (!object_file_open(&file, object))
        return;
    if (needs_eh_frame)
        read_section(object, &file, false, &object->file_tables->eh_frame);
    /* Go's tables leave out the frame pointer, and know nothing of its switches of stacks. */
    object->file_tables->is_go = object_file_section(&file, ".go.buildinfo");
    if (!object->file_tables->is_go)
        read_section(object, &file, true, &object->file_tables->debug_frame);
    object_file_close(&file);
}

static bool find_in(const struct indexed_section *indexed, uintptr_t address, struct fde *fde)
{
    const struct range *found = ranges_find(indexed->fdes, indexed->count, address);
    return found && fde_read(&indexed->section, indexed->section.first + found->offset, fde);
}

RARE bool file_tables_find(const struct placement *placement, bool needs_eh_frame,
                           uintptr_t address, struct fde *fde)
{
    struct file_tables *tables = placement->object->file_tables;
    __typeof__(tables->state + 0) unread = TABLES_UNREAD;
    if (tables->state == unread) {
        readers++;
        if (atomic_compare_exchange_strong(&tables->state, &unread, TABLES_BEING_READ)) {
            read_tables(placement->object, needs_eh_frame);
            tables->state = TABLES_READ;
        }
        readers--;
    }
    if (tables->state != TABLES_READ) {
        file_tables_refusals++;
        return false;
    }
    uintptr_t load = placement->object->base - placement->shift;
    if (!find_in(&tables->eh_frame, address - load, fde) &&
        !find_in(&tables->debug_frame, address - load, fde))
        return false;
    fde->start += load;
    fde->is_from_file = true;
    return true;
}

/* A thread that was reading is gone. */
static void after_fork(void)
{
    if (!readers)
        return;
    readers = 0;
    for (size_t i = 0; i < objects_count(); i++)
        if (objects_get(i)->file_tables->state == TABLES_BEING_READ)
            *objects_get(i)->file_tables = (struct file_tables){0};
}

ON_PROCESS_EVENTS(.after_fork = after_fork);
