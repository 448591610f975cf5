#include "unwind/objects.h"

#include "base/events.h"
#include "base/hash.h"
#include "base/hot.h"
#include "base/lock.h"
#include "base/memory.h"
#include "base/signal_set.h"
#include "unwind/loaded_file.h"

#include <string.h>
#include <sys/auxv.h>

/* Past this, code in further objects has no names and no unwind tables. */
enum {
    MAX_OBJECTS = 16384,
    MAX_NEVER_UNLOADED = 32,
    RECENT_BITS = 10
};

/* Displaced objects, and generated code where an object once was, go above any real address. */
#define DISPLACED_OBJECTS (UINT64_C(1) << 57)
#define DISPLACED_STRIDE (UINT64_C(1) << 40)
#define DISPLACED_CODE (UINT64_C(1) << 60)

static struct lock lock;
static struct arena arena;
LARGE static const struct object *objects[MAX_OBJECTS];
HOT_DATA static atomic_size_t count;

/* The object last seen at a load address: a guess, which is checked on every use. */
LARGE static const struct object *_Atomic recent[1 << RECENT_BITS];

/* Asking the loader costs more than the rest of a walk, once its code and data have gone cold. */
HOT_DATA static struct {
    atomic_size_t count;
    struct placement placements[MAX_NEVER_UNLOADED];
} never_unloaded;

static bool is_loaded_as(const struct object *object, const struct loaded_object *found)
{
    const struct link_map *map = found->map;
    if (object->is_program || loaded_file_is_program(map))
        return object->is_program && loaded_file_is_program(map);
    const char *start = (const char *)found->start;
    if (found->limit - found->start != object->limit - object->first)
        return false;
    /* The loader may give a new library the very address and link map of an unloaded one. */
    if (object->build_id_place)
        return memcmp(start + object->build_id_place, object->build_id, object->build_id_size) == 0;
    return strcmp(map->l_name, object->loader_name) == 0;
}

RARE static const struct object *search(const struct loaded_object *found)
{
    for (size_t i = 0, known = count; i < known; i++)
        if (is_loaded_as(objects[i], found))
            return objects[i];
    return NULL;
}

static bool range_is_taken(uintptr_t start, uintptr_t limit)
{
    for (size_t i = 0, known = count; i < known; i++)
        if (start < objects[i]->base + objects[i]->limit &&
            limit > objects[i]->base + objects[i]->first)
            return true;
    return false;
}

static struct placement placement_of(const struct object *object, const struct loaded_object *found)
{
    uintptr_t load = found->map->l_addr;
    return (struct placement){
        .start = load + object->first,
        .size = object->limit - object->first,
        .shift = object->base - load,
        .object = object,
        .eh_frame_hdr = found->eh_frame_hdr,
        .sparse_index = object->sparse_index,
    };
}

static void note_if_never_unloaded(const struct object *object, const struct loaded_object *found)
{
    struct placement placement = placement_of(object, found);
    /* Other libraries may lie between the loader's own segments. */
    placement.is_never_unloaded = !placement.shift && found->start != getauxval(AT_BASE) &&
                                  loaded_file_is_never_unloaded(found->map);
    if (placement.is_never_unloaded && never_unloaded.count < MAX_NEVER_UNLOADED) {
        never_unloaded.placements[never_unloaded.count] = placement;
        never_unloaded.count++;
    }
}

RARE static const struct object *add(const struct loaded_object *found)
{
    BLOCK_SIGNALS(saved);
    HOLD(&lock);
    const struct object *existing = search(found);
    if (existing || count == MAX_OBJECTS)
        return existing;
    struct object *object = loaded_file_describe(found, &arena);
    if (!object || !(object->sparse_index = arena_allocate(&arena, sizeof *object->sparse_index)))
        return NULL;

    object->base = found->map->l_addr;
    if (range_is_taken(object->base + object->first, object->base + object->limit))
        object->base = DISPLACED_OBJECTS + count * DISPLACED_STRIDE;
    for (int i = 0; i < object->segment_count; i++) {
        object->segments[i].start += object->base;
        object->segments[i].limit += object->base;
    }
    objects[count] = object;
    count++;
    note_if_never_unloaded(object, found);
    return object;
}

HOT __attribute__((noinline)) static bool ask_loader(uintptr_t address, struct placement *placement)
{
    struct loaded_object found;
    if (!loader_find(address, &found))
        return false;

    size_t slot = found.start * HASH_MULTIPLIER >> (64 - RECENT_BITS);
    const struct object *object = recent[slot];
    if (!object || !is_loaded_as(object, &found)) {
        object = search(&found);
        if (!object && !(object = add(&found)))
            return false;
        recent[slot] = object;
    }
    *placement = placement_of(object, &found);
    return true;
}

HOT bool objects_place(uintptr_t address, struct placement *placement)
{
    for (size_t i = 0, known = never_unloaded.count; i < known; i++) {
        if (address - never_unloaded.placements[i].start < never_unloaded.placements[i].size) {
            *placement = never_unloaded.placements[i];
            return true;
        }
    }
    return ask_loader(address, placement);
}

atomic_bool objects_saw_outside_code;

uintptr_t objects_outside_address(uintptr_t address)
{
    if (!objects_saw_outside_code)
        objects_saw_outside_code = true;
    return range_is_taken(address, address + 1) ? address | DISPLACED_CODE : address;
}

uintptr_t objects_profile_address(uintptr_t address)
{
    struct placement placement;
    return objects_place(address, &placement) ? address + placement.shift
                                              : objects_outside_address(address);
}

HOT size_t objects_count(void)
{
    return count;
}

const struct object *objects_get(size_t index)
{
    return objects[index];
}

void objects_init(void)
{
    loaded_file_init();
    objects_profile_address(getauxval(AT_ENTRY));
}

static void after_fork(void)
{
    lock_reset(&lock);
}

ON_PROCESS_EVENTS(.after_fork = after_fork);
