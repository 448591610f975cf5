#include "heap/profiles.h"

#include "base/events.h"
#include "base/hash.h"
#include "heap/blocks.h"
#include "heap/sites/tables.h"

/* The part of `max_size` that is `site_room`: by default 8 MiB, or 1 MiB. Each dump repeats every
 * site, in over twice the bytes. */
enum {
    ROOM_DIVISOR = 32,
    ROOM_DIVISOR_IF_STAYING_ON = 256
};

struct lock heap_lock;
struct heap_profile *_Atomic heap_profiles;
struct heap_demand heap_demand = {.floor = HEAP_FLOOR_STEP};
_Atomic uint64_t heap_serial;

static void update_demand(void)
{
    uint64_t sample_bytes = 0;
    uint32_t max_depth = 0;
    bool wants_python = false, has_alarm = false;
    for (struct heap_profile *profile = heap_profiles; profile; profile = profile->next) {
        const struct heap_options *options = &profile->options;
        if (!sample_bytes || options->sample_bytes < sample_bytes)
            sample_bytes = options->sample_bytes;
        if (options->filter->max_depth > max_depth)
            max_depth = options->filter->max_depth;
        wants_python |= options->filter->wants_python;
        has_alarm |= options->has_alarm;
    }
    if (heap_profiles)
        heap_demand.max_depth = max_depth;
    heap_demand.wants_python = wants_python;
    heap_demand.has_alarm = has_alarm;
    heap_demand.sample_bytes = sample_bytes;
    /* After 2^26 changes it starts over, and never at 0. */
    uint64_t floor = heap_demand.floor + HEAP_FLOOR_STEP;
    heap_demand.floor = floor ? floor : HEAP_FLOOR_STEP;
}

static struct heap_profile *find_profile(uint8_t number)
{
    for (struct heap_profile *profile = heap_profiles; profile; profile = profile->next)
        if (profile->number == number)
            return profile;
    return NULL;
}

bool heap_profile_open(struct heap_profile *profile, const struct heap_options *options)
{
    /* There are far fewer profilers than numbers. */
    for (profile->number = 0; find_profile(profile->number);)
        profile->number++;
    profile->options = *options;
    profile->regions = (struct regions){0};
    profile->block_count = 0;
    size_t room =
        options->max_size / (options->stays_on ? ROOM_DIVISOR_IF_STAYING_ON : ROOM_DIVISOR);
    struct site_limits limits = {options->sample_bytes, options->max_size, room};
    if (!sites_init(&profile->sites, &options->origin, limits))
        return false;
    profile->next = heap_profiles;
    heap_profiles = profile;
    update_demand();
    return true;
}

void heap_profile_close(struct heap_profile *profile)
{
    if (heap_profiles == profile)
        heap_profiles = profile->next;
    for (struct heap_profile *other = heap_profiles; other; other = other->next)
        if (other->next == profile)
            other->next = profile->next;
    update_demand();
    blocks_remove_profile(profile->number);
    sites_deinit(&profile->sites);
    buffer_deinit(&profile->regions.list);
}

static void after_fork(void)
{
    lock_reset(&heap_lock);
    if (!heap_profiles && !heap_serial)
        return;
    heap_profiles = NULL;
    update_demand();
    blocks_clear();
}

ON_PROCESS_EVENTS(.after_fork = after_fork);

/* The chance that such an allocation has of being in this profile, or 0 if this one is not. */
static uint64_t select_sample(const struct heap_options *options,
                              const struct allocation *allocation, uint64_t *random)
{
    uint64_t chance = chance_of_sample(allocation->size, options->sample_bytes);
    /* While another profile wants more samples, this one takes only its share of them. */
    if (allocation->sample_bytes < options->sample_bytes &&
        random_below(random, chance_of_sample(allocation->size, allocation->sample_bytes)) >=
            chance)
        return 0;
    return chance;
}

static void add_to(struct heap_profile *profile, const struct allocation *allocation,
                   const struct sample *sample, uint64_t chance)
{
    struct sites *sites = &profile->sites;
    uintptr_t address = allocation->address;
    struct heap_amount amount = chance_weigh(allocation->size, chance);
    uint32_t site = chance ? tables_allocate(sites, sample, amount) : SITE_LOST;
    /* The table of blocks is half empty. */
    bool is_followed = (profile->block_count + profile->regions.count) * 2 * sizeof(struct block) <
                       profile->options.max_size;
    if (allocation->is_mapping) {
        struct region region = {address, address + allocation->size, chance, heap_serial,
                                .site = site};
        is_followed = is_followed && regions_add(&profile->regions, sites, &region);
    } else {
        struct block block = {address, allocation->size, heap_serial, site,
                              .profile = profile->number};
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
    for (struct heap_profile *profile = heap_profiles; profile; profile = profile->next) {
        struct sample shorter;
        const struct sample *kept =
            sample ? filter_apply(profile->options.filter, sample, &shorter) : NULL;
        uint64_t chance = kept ? select_sample(&profile->options, allocation, random) : 0;
        if (chance || allocation->is_mapping)
            add_to(profile, allocation, kept, chance);
    }
}

void heap_profiles_free(uintptr_t address, uint64_t last_serial)
{
    for (struct block block; blocks_take(address, last_serial, &block);) {
        struct heap_profile *profile = find_profile(block.profile);
        uint64_t chance = chance_of_sample(block.size, profile->options.sample_bytes);
        sites_release(&profile->sites, block.site, chance_weigh(block.size, chance));
        profile->block_count--;
    }
}

void heap_profiles_unmap(uintptr_t start, uintptr_t limit, uint64_t last_serial)
{
    for (struct heap_profile *profile = heap_profiles; profile; profile = profile->next)
        regions_cut(&profile->regions, &profile->sites, start, limit, last_serial);
}

bool heap_profiles_hold_mapping(uintptr_t address)
{
    for (struct heap_profile *profile = heap_profiles; profile; profile = profile->next)
        if (regions_hold(&profile->regions, address))
            return true;
    return false;
}
