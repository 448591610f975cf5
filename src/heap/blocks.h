/* The sampled blocks that are still allocated, of all profiles, by address. Signal-safe.
 * The caller does the locking, but for the two tests, which any thread may make at any time. */
#pragma once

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

/* The filter counts blocks by the low bits of their address. Every free reads it, and what that
 * costs is the cache that it takes from the host. So the part in use starts at 4 KB, and grows only
 * to keep false alarms under 1%. */
enum {
    BLOCK_FILTER_GRAIN = 16,
    BLOCK_FILTER_FIRST_BITS = 12,
    BLOCK_FILTER_LAST_BITS = 22
};
extern __attribute__((visibility("hidden"))) _Atomic uint32_t block_filter_mask;
extern __attribute__((visibility("hidden"))) uint8_t block_filter[1 << BLOCK_FILTER_LAST_BITS];

/* These never miss a block that the calling thread may free. The second is seldom wrong. */
static inline bool blocks_might_hold(uintptr_t address)
{
    uint32_t mask = atomic_load_explicit(&block_filter_mask, memory_order_acquire);
    return __atomic_load_n(&block_filter[(uint32_t)address / BLOCK_FILTER_GRAIN & mask],
                           __ATOMIC_RELAXED);
}
bool blocks_probably_hold(uintptr_t address);

/* Returns false if there is no memory. */
bool blocks_add(struct block block);

/* Takes out one block at `address` with a serial up to `last_serial`, if there is one. */
bool blocks_take(uintptr_t address, uint64_t last_serial, struct block *block);

void blocks_remove_profile(uint32_t profile);

/* Also repairs what a thread left half done at a fork. */
void blocks_clear(void);
