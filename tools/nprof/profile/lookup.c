#include "profile/lookup.h"

#include <string.h>

enum {
    SMALLEST_CAPACITY = 64
};

void lookup_deinit(struct lookup *table)
{
    g_free(table->slots);
    *table = (struct lookup){0};
}

void lookup_reserve(struct lookup *table, size_t more)
{
    if (table->count + more < table->capacity / 2)
        return;
    /* `count` includes places that were handed out and left empty. */
    struct lookup grown = {.capacity = SMALLEST_CAPACITY};
    for (size_t index = 0; index < table->capacity; index++)
        grown.count += table->slots[index].item != NULL;
    while (grown.capacity < 2 * (grown.count + MAX(grown.count, more)))
        grown.capacity *= 2;
    grown.slots = g_new0(struct lookup_slot, grown.capacity);

    for (size_t index = 0; index < table->capacity; index++) {
        if (!table->slots[index].item)
            continue;
        size_t place = table->slots[index].hash & (grown.capacity - 1);
        while (grown.slots[place].item)
            place = (place + 1) & (grown.capacity - 1);
        grown.slots[place] = table->slots[index];
    }
    g_free(table->slots);
    *table = grown;
}

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
    const uint8_t *next = bytes;
    uint64_t word;
    for (; size >= sizeof word; next += sizeof word, size -= sizeof word) {
        memcpy(&word, next, sizeof word);
        hash = hash_word(hash, word);
    }
    for (word = 1; size > 0; size--)
        word = word << 8 | *next++;
    return hash_word(hash, word);
}
