/* Hashing and random numbers, fast and good enough for tables and sampling. Signal-safe. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* 2^64 divided by the golden ratio: multiplying by it spreads near values over the top bits. */
#define HASH_MULTIPLIER UINT64_C(0x9e3779b97f4a7c15)

static inline uint64_t hash_mix(uint64_t left, uint64_t right)
{
    __uint128_t product = (__uint128_t)left * right;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t hash_words(uint64_t hash, const uint64_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        hash = hash_mix(hash ^ words[i], HASH_MULTIPLIER);
    return hash;
}

static inline uint64_t hash_bytes(uint64_t hash, const void *start, size_t size)
{
    const unsigned char *bytes = start;
    uint64_t word;
    for (; size >= sizeof word; size -= sizeof word, bytes += sizeof word) {
        __builtin_memcpy(&word, bytes, sizeof word);
        hash = hash_words(hash, &word, 1);
    }
    for (word = 1; size; size--)
        word = word << 8 | *bytes++;
    return hash_words(hash, &word, 1);
}

static inline uint64_t hash_text(uint64_t hash, const char *text)
{
    for (bool has_more = true; has_more;) {
        uint64_t word = 0;
        for (size_t i = 0; i < sizeof word && (has_more = *text); i++)
            word = word << 8 | (unsigned char)*text++;
        hash = hash_words(hash, &word, 1);
    }
    return hash;
}

/* A number in [0, bound). Any value of `state` is a good seed. */
static inline uint64_t random_below(uint64_t *state, uint64_t bound)
{
    *state += HASH_MULTIPLIER;
    uint64_t random = hash_mix(*state, *state ^ UINT64_C(0xd6e8feb86659fd93));
    return (__uint128_t)random * bound >> 64;
}
