/* A hash table for the hot paths of reading and merging. Unlike GHashTable it finds and inserts in
 * one probe, keeps 64-bit keys without boxing, and lets the compiler inline the comparison.
 * Items are never removed, and the table does not own them. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* All zeros is an empty table. */
struct lookup {
    struct lookup_slot {
        uint64_t hash;
        void *item;
    } * slots;
    size_t capacity, count;
};

void lookup_deinit(struct lookup *table);

/* Makes room for more items at once, which is faster than growing step by step. */
void lookup_reserve(struct lookup *table, size_t more);

/* Folds a word into a hash. For a given `hash`, no two words give the same result. */
static inline uint64_t hash_word(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15); /* odd, and 2^64 over the golden ratio */
    return hash ^ (hash >> 32);
}

static inline uint64_t hash_pointer(uint64_t hash, const void *pointer)
{
    return hash_word(hash, (uintptr_t)pointer);
}

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size);

/* Returns where the item that `matches` the key is kept. If that holds NULL there is none, and
 * the caller may store one there before its next call. With no `matches`, the hash decides. */
static inline void **lookup_place(struct lookup *table, uint64_t hash,
                                  bool (*matches)(const void *item, const void *key),
                                  const void *key)
{
    /* Linear probing stays short while half the slots are free. */
    if (table->count >= table->capacity / 2)
        lookup_reserve(table, 1);
    for (size_t index = hash;; index++) {
        struct lookup_slot *slot = &table->slots[index & (table->capacity - 1)];
        if (!slot->item) {
            slot->hash = hash;
            table->count++;
            return &slot->item;
        }
        if (slot->hash == hash && (!matches || matches(slot->item, key)))
            return &slot->item;
    }
}

/* The same, for a table whose keys are numbers. */
static inline void **lookup_number(struct lookup *table, uint64_t number)
{
    return lookup_place(table, hash_word(0, number), NULL, NULL);
}

/* Numbers distinct pairs 0, 1, 2... in the order in which they are first seen, so a new pair gets
 * what `count` was before the call. The table must serve nothing else. */
static inline uint32_t lookup_pair(struct lookup *table, uint32_t first, uint32_t second)
{
    void **place = lookup_number(table, (uint64_t)first << 32 | second);
    if (!*place)
        *place = GSIZE_TO_POINTER(table->count);
    return GPOINTER_TO_SIZE(*place) - 1;
}
