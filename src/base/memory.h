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

/* As memcpy, for the path of a sample, where a call into libc costs more than the copying. The
 * stores are volatile, or the compiler would make that call. */
static inline void copy_bytes(void *into, const void *from, size_t size)
{
    typedef uint64_t __attribute__((aligned(1), may_alias)) any_word;
    size_t words = size / sizeof(any_word);
    for (size_t i = 0; i < words; i++)
        ((volatile any_word *)into)[i] = ((const any_word *)from)[i];
    for (size_t i = words * sizeof(any_word); i < size; i++)
        ((volatile char *)into)[i] = ((const char *)from)[i];
}

/* These return NULL on failure. They keep away from the host's mappings, where a sample could fill
 * a hole that the host has just made, and is about to map again with MAP_FIXED. */
void *memory_map(size_t size);
void *memory_map_as(size_t size, int protection, int flags, int file);

/* Makes whole pages resident at once. For a hash table, that saves two faults on each. */
void memory_populate(void *start, size_t size);

/* Whether the page that holds `address` can be read. It costs a system call. */
bool memory_is_readable(uintptr_t address);

/* The same for the first and the last of `size` bytes. It does not look at pages between them. */
bool memory_ends_are_readable(uintptr_t start, size_t size);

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
