/* Memory straight from the kernel, zeroed, and a test for addresses of unknown origin.
 * All of it is signal-safe. Nothing here locks. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The smallest page of any supported system: what holds for an address holds for all of it. */
enum {
    SMALL_PAGE = 4096
};

static inline uintptr_t round_up(uintptr_t value, uintptr_t power_of_two)
{
    return (value + power_of_two - 1) & -power_of_two;
}

/* Returns NULL if there is no memory. */
void *memory_map(size_t size);

/* Whether the page that holds `address` can be read. It costs a system call. */
bool memory_is_readable(uintptr_t address);

/* A block that grows, and moves when it does. The child of a fork does not get it. */
struct buffer {
    void *data;
    size_t capacity;
};

bool buffer_reserve(struct buffer *buffer, size_t capacity);
void buffer_deinit(struct buffer *buffer);

/* Hands out pieces that last as long as the process. */
struct arena {
    char *next;
    size_t left;
};

void *arena_allocate(struct arena *arena, size_t size);
