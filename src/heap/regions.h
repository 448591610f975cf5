/* One profile's anonymous mappings, which unlike blocks can be given back in part. Those that were
 * not sampled are here too, since mremap does not say whether a mapping is anonymous.
 * Signal-safe; the caller does the locking. */
#pragma once

#include "heap/sites/sites.h"

struct region {
    uintptr_t start, limit;
    uint64_t chance; /* that the whole mapping had; 0 if it was not sampled */
    uint64_t serial;
    uint32_t site;
    bool is_arena;     /* of an allocator that we cannot see into; it has no chance */
    uint64_t resident; /* what an arena counts as */
};

struct regions {
    struct buffer list;
    size_t count;
};

/* Its range must be free. It is then in use at its site. Returns false if there is no memory. */
bool regions_add(struct regions *regions, struct sites *sites, const struct region *region);

/* Releases what regions with a serial up to `last_serial` have in [start, limit). */
void regions_cut(struct regions *regions, struct sites *sites, uintptr_t start, uintptr_t limit,
                 uint64_t last_serial);

/* NULL if none holds the address. It lasts until the next change. */
const struct region *regions_find(const struct regions *regions, uintptr_t address);

static inline bool regions_hold(const struct regions *regions, uintptr_t address)
{
    return regions_find(regions, address);
}

/* What an arena gains counts as allocated. */
void regions_set_resident(struct region *arena, struct sites *sites, uint64_t bytes);
