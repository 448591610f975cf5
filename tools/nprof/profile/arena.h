/* Memory for many small objects that are all freed together. */
#pragma once

#include <stddef.h>

/* All zeros is an empty arena. */
struct arena {
    struct arena_block *blocks; /* the one being filled comes first */
    char *next;
    size_t room;
};

/* Uninitialized memory, aligned for pointers and 64-bit numbers. Never NULL. */
void *arena_allocate(struct arena *arena, size_t size);

/* Frees every object, but keeps one block for the next ones. */
void arena_reset(struct arena *arena);
void arena_deinit(struct arena *arena);
