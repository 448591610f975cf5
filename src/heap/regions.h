/* One profile's anonymous mappings, which unlike blocks can be given back in part. Those that were
 * not sampled are here too, since mremap does not say whether a mapping is anonymous.
 * Signal-safe; the caller does the locking. */
#pragma once

#include "heap/sites.h"

struct region {
    uintptr_t start, limit;
    uint64_t chance; /* that the whole mapping had; 0 if it was not sampled */
    uint64_t serial;
    uint32_t site;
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

bool regions_hold(const struct regions *regions, uintptr_t address);
