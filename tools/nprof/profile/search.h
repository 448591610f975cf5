/* Binary search by address, in arrays of any struct. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* How many elements have an address below this one. `first` points at the address within the first
 * element, and the elements are sorted by it. */
static inline size_t count_addresses_below(const void *first, size_t count, size_t element_size,
                                           uint64_t address)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (*(const uint64_t *)((const char *)first + middle * element_size) < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The same, counting equal addresses too. */
static inline size_t count_addresses_up_to(const void *first, size_t count, size_t element_size,
                                           uint64_t address)
{
    return address == UINT64_MAX ? count
                                 : count_addresses_below(first, count, element_size, address + 1);
}
