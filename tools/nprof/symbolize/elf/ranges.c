#include "symbolize/elf/ranges.h"

#include "profile/search.h"

/* Assembly code can have entry points inside a function. Looking back this far finds the function
 * around them, and keeps a miss cheap. */
enum {
    MAX_NESTED_RANGES = 8
};

int compare_addresses(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

void ranges_sort(GArray *ranges)
{
    g_array_sort(ranges, compare_addresses);
}

static size_t count_started(const GArray *ranges, uint64_t address)
{
    return count_addresses_up_to(ranges->data, ranges->len, sizeof(struct code_range), address);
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
