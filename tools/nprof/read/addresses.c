#include "read/addresses.h"

void stack_builder_deinit(StackBuilder *builder)
{
    lookup_deinit(&builder->locations);
    g_free(builder->frames);
}

bool stack_builder_parse(StackBuilder *builder, struct text addresses)
{
    builder->depth = 0;
    uint64_t address;
    while (text_take_hexadecimal(&addresses, &address)) {
        stack_builder_push_address(builder, address - 1);
        if (builder->depth > READ_MAX_DEPTH)
            return true;
    }
    return text_length(text_trim(addresses)) == 0;
}

bool stack_builder_add_sample(StackBuilder *builder, const struct label_set *labels,
                              const int64_t *values, GError **error)
{
    if (!check_depth(builder->depth, error))
        return false;
    profile_add_sample(builder->profile, builder->frames, builder->depth, labels, values);
    builder->depth = 0;
    return true;
}

static int compare_programs_first(const void *left, const void *right)
{
    return (*(struct mapping *const *)right)->is_program -
           (*(struct mapping *const *)left)->is_program;
}

static int compare_starts(const void *left, const void *right)
{
    uint64_t left_start = (*(struct mapping *const *)left)->start;
    uint64_t right_start = (*(struct mapping *const *)right)->start;
    return (left_start > right_start) - (left_start < right_start);
}

/* How many of the sorted mappings start at or below the address. */
static size_t count_starting_by(const GPtrArray *sorted, uint64_t address)
{
    size_t low = 0, high = sorted->len;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (((struct mapping *)sorted->pdata[middle])->start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void assign_mappings(Profile *profile)
{
    GPtrArray *mappings = profile->mappings;
    if (mappings->len == 0)
        profile_add_mapping(profile, &(struct mapping){.limit = UINT64_MAX, .is_program = true});
    g_ptr_array_sort(mappings, compare_programs_first);
    for (size_t index = 0; index < mappings->len; index++)
        ((struct mapping *)mappings->pdata[index])->index = index;

    g_autoptr(GPtrArray) sorted = g_ptr_array_copy(mappings, NULL, NULL);
    g_ptr_array_sort(sorted, compare_starts);
    for (size_t index = 0; index < profile->locations->len; index++) {
        struct location *location = profile->locations->pdata[index];
        size_t below = count_starting_by(sorted, location->address);
        struct mapping *mapping = below ? sorted->pdata[below - 1] : NULL;
        if (mapping && location->address && location->address < mapping->limit)
            location->mapping = mapping;
    }
}
