#include "sample/labels.h"

#include <errno.h>
#include <string.h>

/* Returns the slot's bit, or 0. */
static unsigned find(const struct labels *labels, unsigned used, const char *key)
{
    for (; used; used &= used - 1)
        if (strcmp(labels->slots[__builtin_ctz(used)].key, key) == 0)
            return used & -used;
    return 0;
}

static size_t length_that_fits(const char *value)
{
    size_t length = strnlen(value, LABEL_VALUE_SIZE - 1);
    while (length && (value[length] & 0xc0) == 0x80) /* inside a UTF-8 character */
        length--;
    return length;
}

int labels_set(struct labels *labels, const char *key, const char *value)
{
    size_t key_length = key ? strnlen(key, LABEL_KEY_SIZE) : 0;
    if (key_length == 0 || key_length == LABEL_KEY_SIZE)
        return EINVAL;
    unsigned before = atomic_load_explicit(&labels->used, memory_order_relaxed);
    unsigned used = before & ~find(labels, before, key);
    if (value) {
        if (__builtin_popcount(used) == MAX_LABELS)
            return ENOSPC;
        int free_slot = __builtin_ctz(~before);
        struct label *label = &labels->slots[free_slot];
        size_t value_length = length_that_fits(value);
        /* The value may be one that labels_get returned, from this very slot. */
        memmove(label->key, key, key_length + 1);
        memmove(label->value, value, value_length);
        label->value[value_length] = '\0';
        used |= 1U << free_slot;
    }
    atomic_store_explicit(&labels->used, used, memory_order_release);
    return 0;
}

const char *labels_get(const struct labels *labels, const char *key)
{
    unsigned bit = find(labels, labels->used, key);
    return bit ? labels->slots[__builtin_ctz(bit)].value : NULL;
}

uint32_t labels_copy(const struct labels *labels, struct label copies[MAX_LABELS])
{
    uint32_t count = 0;
    for (unsigned used = labels->used; used; used &= used - 1) {
        const struct label *label = &labels->slots[__builtin_ctz(used)];
        uint32_t place = count++;
        for (; place && strncmp(copies[place - 1].key, label->key, LABEL_KEY_SIZE) > 0; place--)
            copies[place] = copies[place - 1];
        copies[place] = *label;
        /* Another thread may copy a slot while it is being filled. */
        copies[place].key[LABEL_KEY_SIZE - 1] = copies[place].value[LABEL_VALUE_SIZE - 1] = '\0';
    }
    return count;
}
