#include "compare/runs.h"

#include "graph/places.h"
#include "profile/diagnostics.h"
#include "transform/measure.h"
#include "transform/noise.h"
#include "transform/own_code.h"

Runs *runs_new(void)
{
    Runs *runs = g_new(Runs, 1);
    *runs = (Runs){.names = g_ptr_array_new_with_free_func(g_free),
                   .is_system = g_array_new(false, true, sizeof(bool)),
                   .sides = g_array_new(false, false, sizeof(enum side)),
                   .stacks = g_array_new(false, false, sizeof(struct run_stack)),
                   .frames = g_array_new(false, false, sizeof(uint32_t)),
                   .functions_by_name = g_hash_table_new(g_str_hash, g_str_equal)};
    g_ptr_array_add(runs->names, g_strdup("total"));
    return runs;
}

void runs_free(Runs *runs)
{
    g_free(runs->type);
    g_free(runs->unit);
    g_hash_table_unref(runs->functions_by_name);
    g_ptr_array_unref(runs->names);
    g_array_unref(runs->is_system);
    g_array_unref(runs->sides);
    g_array_unref(runs->stacks);
    g_array_unref(runs->frames);
    g_free(runs);
}

static uint32_t function_named(Runs *runs, const char *name)
{
    uint32_t function = GPOINTER_TO_UINT(g_hash_table_lookup(runs->functions_by_name, name));
    if (function == ROOT) {
        function = runs->names->len;
        g_ptr_array_add(runs->names, g_strdup(name));
        g_hash_table_insert(runs->functions_by_name, runs->names->pdata[function],
                            GUINT_TO_POINTER(function));
    }
    return function;
}

/* The interned names of the system's functions. Their files tell, which aggregating takes away. */
static GHashTable *list_system_names(const Profile *profile)
{
    GHashTable *names = g_hash_table_new(NULL, NULL);
    g_autofree bool *is_seen = g_new0(bool, profile->functions->len);
    for (size_t index = 0; index < profile->locations->len; index++) {
        const struct location *location = profile->locations->pdata[index];
        for (size_t line = 0; line < location->line_count; line++) {
            const struct function *function = location->lines[line].function;
            if (!is_seen[function->index] && is_system_frame(location->mapping, function))
                g_hash_table_add(names, (void *)function->name);
            is_seen[function->index] = true;
        }
    }
    return names;
}

static void add_stacks(Runs *runs, const Profile *profile, GHashTable *system_names,
                       size_t sample_index, double scale)
{
    struct places places;
    places_init(&places, profile, false);
    g_autofree uint32_t *functions = g_new(uint32_t, places.all->len);
    for (size_t index = 0; index < places.all->len; index++) {
        const struct place *place = places.all->pdata[index];
        functions[index] = function_named(runs, place->title);
        g_array_set_size(runs->is_system, runs->names->len);
        g_array_index(runs->is_system, bool, functions[index]) =
            !*place->name || g_hash_table_contains(system_names, place->name);
    }

    g_autofree size_t *last_sample = g_new0(size_t, runs->names->len); /* counted from 1 */
    for (size_t index = 0; index < profile->samples->len; index++) {
        const struct sample *sample = profile_sample(profile, index);
        if (!sample->values[sample_index])
            continue;
        struct run_stack stack = {
            .run = runs->sides->len,
            .start = runs->frames->len,
            .cost = {scale * (double)sample->values[sample_index],
                     scale * scale * sampling_variance(profile, sample_index, sample)}};
        g_array_append_vals(runs->frames, &(uint32_t){ROOT}, 1);
        for (size_t frame = sample->depth; frame-- > 0;) {
            const uint32_t *range = &places.starts[sample->frames[frame]->index];
            for (size_t link = range[0]; link < range[1]; link++) {
                uint32_t function = functions[places.chains[link]];
                if (last_sample[function] != index + 1)
                    g_array_append_val(runs->frames, function);
                last_sample[function] = index + 1;
            }
        }
        stack.depth = runs->frames->len - stack.start;
        g_array_append_val(runs->stacks, stack);
    }
    places_deinit(&places);
}

bool runs_add(Runs *runs, enum side side, Profile *profile, size_t sample_index,
              enum granularity granularity, bool no_inlines, GError **error)
{
    const struct value_type *type = profile_sample_type(profile, sample_index);
    if (!runs->type) {
        runs->type = g_strdup(type->type);
        runs->unit = g_strdup(type->unit);
    }
    bool converts = is_known_unit(type->unit) && is_known_unit(runs->unit);
    if (!g_str_equal(type->type, runs->type) || (!converts && !g_str_equal(type->unit, runs->unit)))
        return fail(error, "it measures %s in %s, and the first run %s in %s", type->type,
                    type->unit, runs->type, runs->unit);
    g_autoptr(GHashTable) system_names = list_system_names(profile);
    aggregate_profile(profile, granularity, no_inlines);
    add_stacks(runs, profile, system_names, sample_index,
               converts ? convert_measure(1, type->unit, runs->unit).amount : 1);
    g_array_append_val(runs->sides, side);
    runs->counts[side]++;
    return true;
}
