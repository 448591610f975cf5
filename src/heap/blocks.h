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
    uint32_t site, profile;
};

/* One bit for every 16 bytes of address, wrapping at 16 MB. Neighbours share a cache line, so the
 * test adds little to what the host keeps in cache. With 10 GB in use, 2% of it is set. */
enum {
    BLOCK_FILTER_BITS = 1 << 20,
    BLOCK_FILTER_GRAIN = 16
};
extern __attribute__((visibility("hidden"))) _Atomic uint64_t block_filter[BLOCK_FILTER_BITS / 64];

static inline size_t block_filter_index(uintptr_t address)
{
    return address / BLOCK_FILTER_GRAIN % BLOCK_FILTER_BITS;
}

/* These never miss a block that the calling thread may free. The second is seldom wrong. */
static inline bool blocks_might_hold(uintptr_t address)
{
    size_t index = block_filter_index(address);
    return atomic_load_explicit(&block_filter[index / 64], memory_order_relaxed) >> index % 64 & 1;
}
bool blocks_probably_hold(uintptr_t address);

/* Returns false if there is no memory. */
bool blocks_add(const struct block *block);

/* Takes out one block at `address` with a serial up to `last_serial`, if there is one. */
bool blocks_take(uintptr_t address, uint64_t last_serial, struct block *block);

void blocks_remove_profile(uint32_t profile);

/* Also repairs what a thread left half done at a fork. */
void blocks_clear(void);
