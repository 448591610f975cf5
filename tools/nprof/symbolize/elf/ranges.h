/* Sorted arrays of named address ranges: functions, stubs and unwind entries. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* For uint64_t, and any struct that begins with one. */
int compare_addresses(const void *left, const void *right);

struct code_range {
    uint64_t start, size;
    const char *name; /* not owned; NULL if it has none */
};

static inline GArray *ranges_new(void)
{
    return g_array_new(false, false, sizeof(struct code_range));
}

/* By start. Ranges with the same start keep their order. */
void ranges_sort(GArray *ranges);

/* The last range that starts at or before `address`, or NULL. */
const struct code_range *ranges_preceding(const GArray *ranges, uint64_t address);

/* The innermost range that holds `address`, or NULL. */
const struct code_range *ranges_find(const GArray *ranges, uint64_t address);
