#include "unwind/cfi/fde.h"

#include "base/hot.h"
#include "unwind/file/file_tables.h"

#include <stdatomic.h>

/* Pointer encodings, from the Linux Standard Base's "Exception Frames". */
enum {
    ENCODING_4_BYTES = 0x03,
    ENCODING_RELATIVE_4_BYTES = 0x1b,
    ENCODING_FROM_INDEX_4_BYTES = 0x3b,
};

bool search_table_open(const struct placement *placement, struct search_table *index)
{
    const struct object *object = placement->object;
    if (!placement->eh_frame_hdr || !object->tables_limit)
        return false;
    uintptr_t load = object->base - placement->shift;
    index->first = (const unsigned char *)(load + object->tables_first);
    index->limit = (const unsigned char *)(load + object->tables_limit);
    if (placement->eh_frame_hdr < index->first || placement->eh_frame_hdr >= index->limit)
        return false;

    /* Version 1, in the one form that bfd, gold, lld and mold write. */
    const uint32_t usual = 1 | ENCODING_RELATIVE_4_BYTES << 8 | ENCODING_4_BYTES << 16 |
                           ENCODING_FROM_INDEX_4_BYTES << 24;
    struct cursor cursor = {.next = placement->eh_frame_hdr, .end = index->limit};
    if (cursor_fixed(&cursor, 4) != usual)
        return false;
    /* A linker script can put .eh_frame in another segment. */
    uintptr_t eh_frame = (uintptr_t)cursor.next;
    eh_frame += (int32_t)cursor_fixed(&cursor, 4);
    if (eh_frame < (uintptr_t)index->first || eh_frame >= (uintptr_t)index->limit)
        return false;
    index->count = cursor_fixed(&cursor, 4);
    index->rows = (const void *)cursor.next;
    return index->count && cursor_skip(&cursor, index->count * sizeof *index->rows);
}

static const struct search_row *bisect(const struct search_row *row, uint32_t count,
                                       int64_t function)
{
    enum {
        NEARBY_ROWS = 256
    };
    for (bool is_warm = false; count > 1; count -= count / 2) {
        if (!is_warm && (is_warm = count <= NEARBY_ROWS))
            warm(row, count * sizeof *row);
        row = row[count / 2].function <= function ? row + count / 2 : row;
    }
    return row;
}

/* Each step of a search through the whole table would wait for a cold page. The sparse index has
 * copies of evenly spaced rows, made as searches first pass them. */
static const struct search_row *last_row_up_to(const struct search_table *index,
                                               struct sparse_index *sparse_index, int64_t function)
{
    uint32_t spacing = index->count / SPARSE_INDEX_ENTRIES + 1, entry = 0;
    for (uint32_t count = (index->count - 1) / spacing + 1; count > 1; count -= count / 2) {
        uint32_t next = entry + count / 2;
        int32_t start =
            atomic_load_explicit(&sparse_index->index_entries[next], memory_order_relaxed);
        if (!start) {
            start = index->rows[(size_t)next * spacing].function;
            atomic_store_explicit(&sparse_index->index_entries[next], start, memory_order_relaxed);
        }
        entry = start <= function ? next : entry;
    }
    uint32_t first = entry * spacing, left = index->count - first;
    const struct search_row *row =
        bisect(index->rows + first, left < spacing ? left : spacing, function);
    /* A rebuilt library with no build id can be taken for the one that made the sparse index. */
    if (row->function > function ||
        (row + 1 < index->rows + index->count && row[1].function <= function))
        row = bisect(index->rows, index->count, function);
    return row->function <= function ? row : NULL;
}

static bool search(const struct placement *placement, const struct search_table *index,
                   uintptr_t address, struct fde *fde)
{
    struct sparse_index *sparse_index = placement->sparse_index;
    warm_if_present(sparse_index->last_cie, 1);
    uintptr_t origin = (uintptr_t)placement->eh_frame_hdr;
    const struct search_row *row = last_row_up_to(index, sparse_index, address - origin);
    if (!row)
        return false;

    const unsigned char *record = (const unsigned char *)(origin + row->fde);
    warm_if_present(record, 3 * CACHE_LINE);
    struct cfi_section section = {index->first, index->limit, (uintptr_t)index->first, false};
    if (!fde_read(&section, record, fde))
        return false;
    if (sparse_index->last_cie != fde->cie)
        atomic_store_explicit(&sparse_index->last_cie, fde->cie, memory_order_relaxed);
    return address - fde->start < fde->size;
}

HOT __attribute__((flatten)) bool fde_find(const struct placement *placement, uintptr_t address,
                                           struct fde *fde)
{
    warm_if_present(placement->eh_frame_hdr, 1);
    warm_if_present(placement->object, 1);
    warm(placement->sparse_index, sizeof *placement->sparse_index);
    struct search_table index;
    bool has_search_table = search_table_open(placement, &index);
    return (has_search_table && search(placement, &index, address, fde)) ||
           file_tables_find(placement, !has_search_table, address, fde);
}
