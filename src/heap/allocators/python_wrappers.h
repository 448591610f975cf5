/* What stands in for CPython's own allocators while the heap is profiled. A wrapper stays correct
 * at any other time. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>

enum python_domain {
    DOMAIN_RAW,
    DOMAIN_MEMORY,
    DOMAIN_OBJECT,
    DOMAIN_COUNT
};

/* PyMemAllocatorEx */
struct python_row {
    void *context;
    void *(*allocate)(void *context, size_t size);
    void *(*allocate_zeroed)(void *context, size_t count, size_t size);
    void *(*resize)(void *context, void *block, size_t size);
    void (*release)(void *context, void *block);
};

/* To be filled in before a wrapper is called. */
extern __attribute__((visibility("hidden"))) struct python_wrapping {
    struct python_row originals[DOMAIN_COUNT];
    void *(*raw_allocate)(size_t size);
    void (*raw_release)(void *block);
    atomic_bool moves_samples; /* from pymalloc to malloc; then `release` needs no wrapper */
} python_wrapping;

extern const struct python_row python_wrappers[DOMAIN_COUNT];
