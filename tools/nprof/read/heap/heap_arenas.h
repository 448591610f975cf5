/* The rows for allocators that the library could not see into. */
#pragma once

#include "profile/profile.h"

struct recorded_arena {
    uint64_t caller;   /* the address of the code that mapped it */
    int64_t site;      /* what the dump's history calls it */
    int64_t values[5]; /* one for each sample type */
};

/* Gives each a frame that names its module, and notes the remedy. Call it once the profile has its
 * mappings. */
void add_arena_samples(Profile *profile, const GArray *arenas);
