#include "graph/places.h"

#include "profile/lookup.h"
#include "transform/aggregate.h"

/* Strings are interned, so their addresses stand for them. */
static uint64_t hash_place(const struct place *place)
{
    uint64_t hash =
        hash_pointer(hash_pointer(hash_word(0, place->address), place->name), place->file);
    return hash_word(hash_pointer(hash, place->module), place->line);
}

static bool places_are_equal(const void *left, const void *right)
{
    const struct place *a = left, *b = right;
    return a->name == b->name && a->file == b->file && a->module == b->module &&
           a->address == b->address && a->line == b->line;
}

/* Gives every empty string one address, whether or not it came from the profile. */
static const char *or_empty(const char *text)
{
    static const char empty[] = "";
    return text && *text ? text : empty;
}

/* `line` is NULL for a location with no name. */
static struct place describe(const struct location *location, const struct line *line,
                             bool by_module)
{
    const struct function *function = line ? line->function : NULL;
    struct place place = {
        .name = or_empty(function ? function->name : NULL),
        .file = or_empty(function ? function->file : NULL),
        .address = location->address,
        .line = function ? line->number : 0,
        .kind = function ? function->kind : FUNCTION_NATIVE,
    };
    bool has_module = location->mapping && (by_module || !*place.name);
    place.module = or_empty(has_module ? location->mapping->path : NULL);
    return place;
}

static const char *title_of(struct places *places, const struct location *location,
                            const struct line *line)
{
    if (line && frame_name_is_function_name(location, line))
        return line->function->name;
    g_autofree char *title = frame_name(location, line);
    size_t size = strlen(title) + 1;
    return memcpy(arena_allocate(&places->arena, size), title, size);
}

static struct place *intern_place(struct places *places, struct lookup *known,
                                  const struct location *location, const struct line *line,
                                  bool by_module)
{
    struct place wanted = describe(location, line, by_module);
    void **slot = lookup_place(known, hash_place(&wanted), places_are_equal, &wanted);
    if (!*slot) {
        wanted.index = places->all->len;
        wanted.title = title_of(places, location, line);
        *slot = memcpy(arena_allocate(&places->arena, sizeof wanted), &wanted, sizeof wanted);
        g_ptr_array_add(places->all, *slot);
    }
    return *slot;
}

void places_init(struct places *places, const Profile *profile, bool by_module)
{
    size_t location_count = profile->locations->len;
    *places = (struct places){.all = g_ptr_array_sized_new(profile->functions->len),
                              .starts = g_new0(uint32_t, location_count + 1)};
    for (size_t i = 0; i < location_count; i++) {
        const struct location *location = profile->locations->pdata[i];
        places->starts[i + 1] = places->starts[i] + MAX(location->line_count, 1);
    }
    uint32_t *link = places->chains = g_new(uint32_t, places->starts[location_count]);

    struct lookup known = {0};
    lookup_reserve(&known, profile->functions->len);
    for (size_t i = 0; i < location_count; i++) {
        const struct location *location = profile->locations->pdata[i];
        size_t count = MAX(location->line_count, 1);
        for (size_t level = 0; level < count; level++) {
            const struct line *line =
                location->line_count ? &location->lines[count - 1 - level] : NULL;
            struct place *place = intern_place(places, &known, location, line, by_module);
            place->is_ever_inlined |= level > 0;
            *link++ = place->index;
        }
    }
    lookup_deinit(&known);
}

void places_deinit(struct places *places)
{
    g_ptr_array_unref(places->all);
    g_free(places->starts);
    g_free(places->chains);
    arena_deinit(&places->arena);
}
