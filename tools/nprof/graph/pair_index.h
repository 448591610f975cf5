/* Numbers distinct pairs of integers 0, 1, 2... in the order in which they are first seen. It is
 * asked once for each frame of a profile, so it is a flat table with no calls through pointers. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* 2^64 divided by the golden ratio: multiplying by it spreads a key into the high bits. */
#define GOLDEN_RATIO_MULTIPLIER UINT64_C(0x9e3779b97f4a7c15)

/* Empty when zeroed. */
struct pair_index {
    struct pair_slot *slots;
    size_t capacity;
    uint32_t count;
};

/* The pair's number. That of a new pair is what `count` was before the call. */
uint32_t pair_index_intern(struct pair_index *index, uint32_t first, uint32_t second);
void pair_index_deinit(struct pair_index *index);
