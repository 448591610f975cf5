/* A thread's labels. They are plain copies, which cost nothing more until a sample takes them.
 * Only the thread itself changes them, and a signal may find it anywhere in doing so. */
#pragma once

#include "record/sample.h"

#include <stdatomic.h>

struct labels {
    /* A new value goes into a free slot, and one store to `used` puts it in the old one's place. */
    atomic_uint used;
    struct label slots[MAX_LABELS + 1];
};

/* A NULL value removes the label; a long one is cut. Returns 0, or EINVAL for an empty or long
 * key, or ENOSPC for one label too many. */
int labels_set(struct labels *labels, const char *key, const char *value);

const char *labels_get(const struct labels *labels, const char *key);

/* Copies them in order of key, and returns how many. Signal-safe. */
uint32_t labels_copy(const struct labels *labels, struct label copies[MAX_LABELS]);
