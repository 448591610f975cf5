/* The sampled blocks that are still allocated, of all profiles, by address. Signal-safe.
 * The caller does the locking, but for the two tests, which any thread may make at any time. */
#pragma once

#include "base/hash.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct block {
    uintptr_t address;
    uint64_t size, serial;
    uint32_t site;
    uint8_t profile;
    uint8_t filter_bits; /* set by blocks_add */
};

/* The filter notes blocks by the low bits of their address. Every free reads it, and what that
 * costs is the cache that it takes from the host. So the part in use starts at 4 KB, and grows only
 * to keep false alarms under 1%. */
enum {
    BLOCK_FILTER_GRAIN = 16,
    BLOCK_FILTER_FIRST_BITS = 12,
    BLOCK_FILTER_LAST_BITS = 22
};
extern __attribute__((visibility("hidden"))) struct block_filter {
    _Alignas(64) uint8_t *_Atomic places; /* on a cache line that is hardly ever written */
    _Atomic uint32_t mask;
} block_filter;

/* Call it before any test, with or without the lock. Returns false if there is no memory. */
bool blocks_prepare(void);

/* A place in the filter holds 0, or the tag of its only block, or BLOCK_CROWD plus a count. */
enum {
    BLOCK_CROWD = 128
};

static inline uint8_t block_tag(uintptr_t address)
{
    return (address * HASH_MULTIPLIER >> 57) | 1;
}

static inline uint8_t block_filter_read(uintptr_t address)
{
    uint32_t mask = atomic_load_explicit(&block_filter.mask, memory_order_acquire);
    uint8_t *places = atomic_load_explicit(&block_filter.places, memory_order_relaxed);
    return __atomic_load_n(&places[(uint32_t)address / BLOCK_FILTER_GRAIN & mask],
                           __ATOMIC_RELAXED);
}

/* These never miss a block that the calling thread may free. The second is seldom wrong. */
static inline bool blocks_might_hold(uintptr_t address)
{
    uint8_t seen = block_filter_read(address);
    return __builtin_expect(seen, 0) && (seen >= BLOCK_CROWD || seen == block_tag(address));
}
bool blocks_probably_hold(uintptr_t address);

/* Returns false if there is no memory. */
bool blocks_add(struct block block);

/* Takes out one block at `address` with a serial up to `last_serial`, if there is one. */
bool blocks_take(uintptr_t address, uint64_t last_serial, struct block *block);

void blocks_remove_profile(uint32_t profile);

/* Also repairs what a thread left half done at a fork. */
void blocks_clear(void);
