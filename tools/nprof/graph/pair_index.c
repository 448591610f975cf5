#include "graph/pair_index.h"

#include <glib.h>

#define FIRST_CAPACITY 1024 /* a power of two that holds a small graph */

struct pair_slot {
    uint32_t first, second;
    uint32_t ordinal; /* the number plus 1, or 0 in a free slot */
};

static struct pair_slot *find_slot(const struct pair_index *index, uint32_t first, uint32_t second)
{
    uint64_t hash = ((uint64_t)first << 32 | second) * GOLDEN_RATIO_MULTIPLIER;
    for (size_t at = hash >> (64 - __builtin_ctzll(index->capacity));; at++) {
        struct pair_slot *slot = &index->slots[at & (index->capacity - 1)];
        if (!slot->ordinal || (slot->first == first && slot->second == second))
            return slot;
    }
}

static void grow(struct pair_index *index)
{
    g_autofree struct pair_slot *old = index->slots;
    size_t old_capacity = index->capacity;
    index->capacity = MAX(2 * old_capacity, FIRST_CAPACITY);
    index->slots = g_new0(struct pair_slot, index->capacity);
    for (size_t i = 0; i < old_capacity; i++)
        if (old[i].ordinal)
            *find_slot(index, old[i].first, old[i].second) = old[i];
}

uint32_t pair_index_intern(struct pair_index *index, uint32_t first, uint32_t second)
{
    if (index->count >= index->capacity / 2)
        grow(index);
    struct pair_slot *slot = find_slot(index, first, second);
    if (!slot->ordinal)
        *slot = (struct pair_slot){first, second, ++index->count};
    return slot->ordinal - 1;
}

void pair_index_deinit(struct pair_index *index)
{
    g_free(index->slots);
}
