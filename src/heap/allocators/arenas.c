#include "heap/allocators/arenas.h"

#include "base/kernel/system.h"
#include "format/heap_format.h"
#include "heap/allocators/resident.h"
#include "heap/sites/tables.h"
#include "unwind/objects.h"

#include <sys/auxv.h>

#define LEAST_WAIT MILLISECOND
enum {
    WAIT_PER_COST = 200
};

/* INT64_MAX until there is an arena. */
static int64_t next_measurement = INT64_MAX;

static void add_to(struct heap_profile *profile, uintptr_t start, uintptr_t limit, uintptr_t maker)
{
    /* An arena belongs to no thread and has no label. */
    const struct filter *filter = profile->options.filter;
    if (!filter_takes_every_thread(filter) || filter->label.key[0])
        return;
    const uint64_t frames[] = {FORMAT_ARENA_ADDRESS, maker};
    struct sample sample = {.frames = frames, .depth = ARRAY_SIZE(frames), .thread_name = ""};
    struct region region = {
        .start = start,
        .limit = limit,
        .serial = heap_serial,
        .site = tables_allocate_permanently(&profile->sites, &sample,
                                            (struct heap_amount){0, WHOLE_OBJECT}),
        .is_arena = true,
    };
    if (regions_add(&profile->regions, &profile->sites, &region) && next_measurement == INT64_MAX)
        next_measurement = 0;
}

void arenas_add(uintptr_t start, size_t size, uintptr_t maker)
{
    heap_profiles_unmap(start, start + size, ANY_SERIAL);
    heap_serial++;
    for (struct heap_profile *profile = heap_profiles; profile; profile = profile->next)
        add_to(profile, start, start + size, maker);
}

bool arenas_hold(uintptr_t address)
{
    for (struct heap_profile *profile = heap_profiles; profile; profile = profile->next) {
        const struct region *region = regions_find(&profile->regions, address);
        if (region && region->is_arena)
            return true;
    }
    return false;
}

/* tcmalloc takes its memory from brk. */
static void follow_break(struct heap_profile *profile)
{
    uintptr_t page_size = getauxval(AT_PAGESZ), start = resident_break_start() & -page_size;
    uintptr_t limit = round_up(resident_break_limit(), page_size);
    for (const struct region *known; start && (known = regions_find(&profile->regions, start));)
        start = known->limit;
    if (start && start < limit)
        add_to(profile, start, limit, objects_profile_address(getauxval(AT_ENTRY)) + 1);
}

void arenas_measure(struct heap_profile *profile)
{
    if (profile->options.sees_only_mappings)
        follow_break(profile);
    if (next_measurement != INT64_MAX)
        resident_measure_arenas(&profile->regions, &profile->sites);
}

void arenas_measure_if_due(void)
{
    if (next_measurement == INT64_MAX || time_coarse() < next_measurement)
        return;
    int64_t start = time_now(CLOCK_THREAD_CPUTIME_ID);
    for (struct heap_profile *profile = heap_profiles; profile; profile = profile->next)
        arenas_measure(profile);
    int64_t wait = (time_now(CLOCK_THREAD_CPUTIME_ID) - start) * WAIT_PER_COST;
    next_measurement = time_coarse() + (wait > LEAST_WAIT ? wait : LEAST_WAIT);
}
