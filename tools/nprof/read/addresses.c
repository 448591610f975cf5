#include "read/addresses.h"

#include "profile/search.h"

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

struct mapping_start {
    uint64_t address;
    struct mapping *mapping;
};

static int compare_starts(const void *left, const void *right)
{
    const struct mapping_start *a = left, *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

void assign_mappings(Profile *profile)
{
    GPtrArray *mappings = profile->mappings;
    if (mappings->len == 0)
        profile_add_mapping(profile, &(struct mapping){.limit = UINT64_MAX, .is_program = true});
    g_ptr_array_sort(mappings, compare_programs_first);
    g_autoptr(GArray) sorted = g_array_new(false, false, sizeof(struct mapping_start));
    for (size_t index = 0; index < mappings->len; index++) {
        struct mapping *mapping = mappings->pdata[index];
        mapping->index = index;
        g_array_append_vals(sorted, &(struct mapping_start){mapping->start, mapping}, 1);
    }

    g_array_sort(sorted, compare_starts);
    const struct mapping_start *starts = (struct mapping_start *)sorted->data;
    for (size_t index = 0; index < profile->locations->len; index++) {
        struct location *location = profile->locations->pdata[index];
        size_t count =
            count_addresses_up_to(starts, sorted->len, sizeof *starts, location->address);
        struct mapping *mapping = count ? starts[count - 1].mapping : NULL;
        if (mapping && location->address && location->address < mapping->limit)
            location->mapping = mapping;
    }
}
