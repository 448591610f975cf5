#include "symbolize/ranges.h"

/* Assembly code can have entry points inside a function. Looking back this far finds the function
 * around them, and keeps a miss cheap. */
enum { MAX_NESTED_RANGES = 8 };

static int compare_starts(const void *left, const void *right)
{
    const struct code_range *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

void ranges_sort(GArray *ranges)
{
    g_array_sort(ranges, compare_starts);
}

static size_t count_started(const GArray *ranges, uint64_t address)
{
    size_t low = 0, high = ranges->len;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (g_array_index(ranges, struct code_range, middle).start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct code_range *ranges_preceding(const GArray *ranges, uint64_t address)
{
    size_t count = count_started(ranges, address);
    return count ? &g_array_index(ranges, struct code_range, count - 1) : NULL;
}

const struct code_range *ranges_find(const GArray *ranges, uint64_t address)
{
    size_t count = count_started(ranges, address);
    for (size_t back = 1; back <= MIN(count, MAX_NESTED_RANGES); back++) {
        const struct code_range *range = &g_array_index(ranges, struct code_range, count - back);
        if (address - range->start < range->size)
            return range;
    }
    return NULL;
}
