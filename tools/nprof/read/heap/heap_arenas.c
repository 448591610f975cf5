#include "read/heap/heap_arenas.h"

#include "read/cpu/causes.h"

static const struct mapping *mapping_at(const Profile *profile, uint64_t address)
{
    for (size_t index = 0; index < profile->mappings->len; index++) {
        const struct mapping *mapping = profile->mappings->pdata[index];
        if (address >= mapping->start && address < mapping->limit)
            return mapping;
    }
    return NULL;
}

static const char *remedy_for(const struct mapping *mapping, const char *name)
{
    if (mapping && mapping_is_interpreter(mapping))
        return "stop the tool that has replaced Python's allocator, or set PYTHONMALLOC=malloc";
    if (strstr(name, "arrow"))
        return "set ARROW_DEFAULT_MEMORY_POOL=system";
    if (mapping && mapping->is_program)
        return "link the program with -lnprof, or have it use a shared library's malloc";
    return "have it use malloc, by its settings or its build";
}

void add_arena_samples(Profile *profile, const GArray *arenas)
{
    for (size_t index = 0; index < arenas->len; index++) {
        const struct recorded_arena *arena = &g_array_index(arenas, struct recorded_arena, index);
        const struct mapping *mapping = mapping_at(profile, arena->caller);
        g_autofree char *module = g_path_get_basename(mapping ? mapping->path : "unknown code");
        g_autofree char *name = g_strdup_printf("[arenas of %s]", module);
        struct location *frame = add_marker_location(profile, name);
        profile_add_sample(profile, &frame, 1, NULL, arena->values);
        g_autofree char *cause = g_strdup_printf(
            "has no stack, because %s has an allocator of its own; to see into it, %s", module,
            remedy_for(mapping, module));
        profile_add_loss(profile, cause, arena->values[profile->default_sample_type]);
    }
}
