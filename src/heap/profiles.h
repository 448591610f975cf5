/* The heap profiles that are being recorded, and what allocating and freeing does to them.
 * Signal-safe. The caller holds heap_lock, with signals blocked. The child of a fork has none. */
#pragma once

#include "base/lock.h"
#include "heap/regions.h"
#include "record/filter.h"

struct heap_options {
    uint64_t sample_bytes, max_size;
    bool stays_on;               /* for the life of a service, so it must be small */
    bool sees_only_mappings;     /* the allocator could not be hooked */
    bool has_alarm;              /* dumps are due by the clock */
    const struct filter *filter; /* used until the profile is closed */
    struct profile_origin origin;
};

struct heap_profile {
    struct heap_profile *next;
    uint8_t number; /* what its blocks know it by */
    struct heap_options options;
    struct sites sites;
    struct regions regions;
    size_t block_count;
};

extern struct lock heap_lock;

/* The rest of these variables may be read without the lock. */
extern struct heap_profile *_Atomic heap_profiles; /* the open ones */

/* What sampling must do to satisfy every open profile. Whenever it changes, `floor` rises by
 * HEAP_FLOOR_STEP, which voids the countdown of every thread (see countdown.h). */
#define HEAP_FLOOR_STEP (UINT64_C(1) << 38)
extern __attribute__((visibility("hidden"))) struct heap_demand {
    _Alignas(64) _Atomic uint64_t floor;
    _Atomic uint64_t sample_bytes; /* 0 with no profile */
    atomic_uint max_depth;
    atomic_bool wants_python, has_alarm;
} heap_demand;

/* Counts allocations. realloc and munmap can fail, so we note what they gave back only afterwards,
 * when another thread may have the address already: what has a later serial is that thread's. */
extern _Atomic uint64_t heap_serial;
#define ANY_SERIAL UINT64_MAX

/* Returns false if there is no memory. */
bool heap_profile_open(struct heap_profile *profile, const struct heap_options *options);
void heap_profile_close(struct heap_profile *profile);

struct allocation {
    uintptr_t address;
    size_t size;
    bool is_mapping;
    uint64_t sample_bytes; /* the mean at which it was sampled; 0 for a mapping that was not */
};

/* `sample` is NULL if it was not sampled. */
void heap_profiles_add(const struct allocation *allocation, const struct sample *sample,
                       uint64_t *random);
void heap_profiles_free(uintptr_t address, uint64_t last_serial);
void heap_profiles_unmap(uintptr_t start, uintptr_t limit, uint64_t last_serial);
bool heap_profiles_hold_mapping(uintptr_t address);
