#include "heap/profiles.h"

#include "base/hash.h"
#include "heap/blocks.h"

#include <string.h>

struct lock heap_lock;
struct heap_profile heap_profiles[MAX_HEAP_PROFILES];
atomic_uint heap_open_profiles;
struct heap_demand heap_demand = {.floor = HEAP_FLOOR_STEP};
_Atomic uint64_t heap_serial;

static void set_open_profiles(unsigned open)
{
    struct heap_options all = {0};
    FOR_EACH_PROFILE(open)
    {
        const struct heap_options *options = &heap_profiles[index].options;
        if (!all.sample_bytes || options->sample_bytes < all.sample_bytes)
            all.sample_bytes = options->sample_bytes;
        all.max_depth = options->max_depth > all.max_depth ? options->max_depth : all.max_depth;
        all.wants_python |= options->wants_python;
        all.has_alarm |= options->has_alarm;
    }
    heap_open_profiles = open;
    if (open)
        heap_demand.max_depth = all.max_depth;
    heap_demand.wants_python = all.wants_python;
    heap_demand.has_alarm = all.has_alarm;
    heap_demand.sample_bytes = all.sample_bytes;
    /* After 2^26 changes it starts over, and never at 0. */
    uint64_t floor = heap_demand.floor + HEAP_FLOOR_STEP;
    heap_demand.floor = floor ? floor : HEAP_FLOOR_STEP;
}

bool heap_profile_open(unsigned index, const struct heap_options *options)
{
    struct heap_profile *profile = &heap_profiles[index];
    profile->options = *options;
    profile->regions = (struct regions){0};
    profile->block_count = 0;
    if (!sites_init(&profile->sites, options->command, options->max_size))
        return false;
    set_open_profiles(heap_open_profiles | 1U << index);
    return true;
}

void heap_profile_close(unsigned index)
{
    set_open_profiles(heap_open_profiles & ~(1U << index));
    blocks_remove_profile(index);
    sites_deinit(&heap_profiles[index].sites);
    buffer_deinit(&heap_profiles[index].regions.list);
}

void heap_profiles_forget(void)
{
    lock_reset(&heap_lock);
    set_open_profiles(0);
    blocks_clear();
}

static bool has_label(const struct sample *sample, const struct label *wanted)
{
    for (uint32_t i = 0; i < sample->label_count; i++)
        if (strcmp(sample->labels[i].key, wanted->key) == 0)
            return strcmp(sample->labels[i].value, wanted->value) == 0;
    return false;
}

/* The chance that such an allocation has of being in this profile, or 0 if this one is not. */
static uint64_t select_sample(const struct heap_options *options,
                              const struct allocation *allocation, const struct sample *sample,
                              uint64_t *random)
{
    if (!sample || (options->label.key[0] && !has_label(sample, &options->label)) ||
        (options->threads[0] && !pattern_matches(options->threads, sample->thread_name)))
        return 0;
    uint64_t chance = chance_of_sample(allocation->size, options->sample_bytes);
    /* While another profile wants more samples, this one takes only its share of them. */
    if (allocation->sample_bytes < options->sample_bytes &&
        random_below(random, chance_of_sample(allocation->size, allocation->sample_bytes)) >=
            chance)
        return 0;
    return chance;
}

static void add_to(unsigned index, const struct allocation *allocation, const struct sample *sample,
                   uint64_t chance)
{
    struct heap_profile *profile = &heap_profiles[index];
    struct sites *sites = &profile->sites;
    uintptr_t address = allocation->address;
    struct heap_amount amount = chance_weigh(allocation->size, chance);
    uint32_t site = chance ? sites_allocate(sites, sample, amount) : SITE_LOST;
    /* The table of blocks is half empty. */
    bool is_followed = (profile->block_count + profile->regions.count) * 2 * sizeof(struct block) <
                       profile->options.max_size;
    if (allocation->is_mapping) {
        struct region region = {address, address + allocation->size, chance, heap_serial, site};
        is_followed = is_followed && regions_add(&profile->regions, sites, &region);
    } else {
        struct block block = {address, allocation->size, heap_serial, site, .profile = index};
        is_followed = is_followed && blocks_add(block);
        profile->block_count += is_followed;
        if (is_followed)
            sites_hold(sites, site, amount);
    }
    if (!is_followed)
        sites->unfollowed_bytes += amount.bytes;
}

void heap_profiles_add(const struct allocation *allocation, const struct sample *sample,
                       uint64_t *random)
{
    /* Whatever we have at this address is gone, though we may not have been told yet. */
    if (allocation->is_mapping)
        heap_profiles_unmap(allocation->address, allocation->address + allocation->size,
                            ANY_SERIAL);
    else
        heap_profiles_free(allocation->address, ANY_SERIAL);
    heap_serial++;
    FOR_EACH_PROFILE(heap_open_profiles)
    {
        uint64_t chance = select_sample(&heap_profiles[index].options, allocation, sample, random);
        if (chance || allocation->is_mapping)
            add_to(index, allocation, sample, chance);
    }
}

void heap_profiles_free(uintptr_t address, uint64_t last_serial)
{
    for (struct block block; blocks_take(address, last_serial, &block);) {
        struct heap_profile *profile = &heap_profiles[block.profile];
        uint64_t chance = chance_of_sample(block.size, profile->options.sample_bytes);
        sites_release(&profile->sites, block.site, chance_weigh(block.size, chance));
        profile->block_count--;
    }
}

void heap_profiles_unmap(uintptr_t start, uintptr_t limit, uint64_t last_serial)
{
    FOR_EACH_PROFILE(heap_open_profiles)
    regions_cut(&heap_profiles[index].regions, &heap_profiles[index].sites, start, limit,
                last_serial);
}

bool heap_profiles_hold_mapping(uintptr_t address)
{
    FOR_EACH_PROFILE(heap_open_profiles)
    if (regions_hold(&heap_profiles[index].regions, address))
        return true;
    return false;
}
