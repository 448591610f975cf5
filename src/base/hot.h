/* Between two samples, all that is ours leaves the processor's caches. A line that is missed on its
 * own then costs about 200 ns, but only 5 to 30 ns if many are asked for at once. So a sample
 * starts by reading what it is going to use, and that is kept side by side. Signal-safe. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* For functions that run in nearly every sample, in those of Python, and in every write; and for
 * their small variables. */
#define HOT __attribute__((hot, section("nprof_hot")))
#define HOT_IN_PYTHON __attribute__((hot, section("nprof_hot_python")))
#define HOT_IN_FLUSH __attribute__((hot))
#define HOT_DATA __attribute__((section("nprof_hot_data")))

/* For static variables of a page or more. The linker puts them after the small ones, which then
 * share a few pages: each page that a process or its forked child touches costs it a fault. */
#define LARGE __attribute__((section(".bss.large")))

/* Keeps a function that few samples need out of the HOT one that calls it. */
#define RARE __attribute__((cold, noinline))

enum {
    CACHE_LINE = 64
};

/* The bytes must be readable. These are real loads: a processor may drop prefetches when it has
 * many, and then code gains nothing. */
__attribute__((no_sanitize_address)) static inline void warm(const void *start, size_t size)
{
    uintptr_t limit = (uintptr_t)start + size;
    for (uintptr_t line = (uintptr_t)start & -CACHE_LINE; line < limit; line += CACHE_LINE)
        (void)*(const volatile char *)line;
}

/* For a few lines that may not be readable or resident. GCC drops a call that only prefetches. */
__attribute__((always_inline)) static inline void warm_if_present(const void *start, size_t size)
{
    for (size_t done = 0; done < size; done += CACHE_LINE)
        __builtin_prefetch((const char *)start + done);
}

/* The linker defines the bounds of a section whose name is an identifier. */
#define WARM_SECTION(name)                                                                         \
    do {                                                                                           \
        extern const char __start_##name[] __attribute__((visibility("hidden")));                  \
        extern const char __stop_##name[] __attribute__((visibility("hidden")));                   \
        warm(__start_##name, (uintptr_t)__stop_##name - (uintptr_t)__start_##name);                \
    } while (0)
