#include "web/stacks.h"

#include "graph/places.h"
#include "profile/diagnostics.h"
#include "report/printable.h"
#include "transform/aggregate.h"
#include "transform/noise.h"
#include "web/colors.h"

#include <math.h>

struct builder {
    struct stacks *stacks;
    enum stack_naming naming;
    struct places places;
    uint32_t *place_sites;           /* each place's site plus 1, or 0 until it has one */
    GHashTable *modules, *functions; /* by name */
};

static void free_module(gpointer module)
{
    g_free(((struct shown_module *)module)->name);
    g_free(module);
}

static void free_function(gpointer function)
{
    g_free(((struct shown_function *)function)->name);
    g_free(function);
}

static struct shown_module *intern_module(struct builder *builder, const struct location *location,
                                          enum function_kind kind)
{
    const char *path = location->mapping && kind == FUNCTION_NATIVE ? location->mapping->path : "";
    const char *key = kind == FUNCTION_PYTHON   ? "Python"
                      : kind == FUNCTION_MARKER ? "cut or lost"
                                                : path;
    struct shown_module *module = g_hash_table_lookup(builder->modules, key);
    if (module)
        return module;
    const char *slash = strrchr(key, '/');
    module = g_new(struct shown_module, 1);
    *module = (struct shown_module){.name = printable_text(slash ? slash + 1 : key),
                                    .kind = kind,
                                    .is_program = *path && location->mapping->is_program};
    g_hash_table_insert(builder->modules, (gpointer)key, module);
    g_ptr_array_add(builder->stacks->modules, module);
    return module;
}

static struct shown_function *intern_function(struct builder *builder, const struct place *place,
                                              const struct location *location)
{
    g_autofree char *nameless = *place->name ? NULL : frame_name(location, NULL);
    const char *function_name = nameless ? nameless : place->name;
    g_autofree char *name =
        printable_text(builder->naming == NAME_BY_FUNCTION ? function_name : place->title);
    struct shown_function *function = g_hash_table_lookup(builder->functions, name);
    if (function)
        return function;
    function = g_new(struct shown_function, 1);
    *function = (struct shown_function){.name = g_steal_pointer(&name),
                                        .module = intern_module(builder, location, place->kind)};
    g_hash_table_insert(builder->functions, function->name, function);
    g_ptr_array_add(builder->stacks->functions, function);
    return function;
}

static void add_frames(struct builder *builder, const struct location *location, double weight)
{
    const struct places *places = &builder->places;
    GArray *sites = builder->stacks->sites;
    for (size_t link = places->starts[location->index]; link < places->starts[location->index + 1];
         link++) {
        uint32_t index = places->chains[link];
        if (!builder->place_sites[index]) {
            const struct place *place = places->all->pdata[index];
            size_t level = places->starts[location->index + 1] - 1 - link;
            struct site site = {intern_function(builder, place, location), place->file, place->line,
                                location->mapping,
                                location->line_count ? location->lines[level].function : NULL};
            builder->place_sites[index] = g_array_append_val(sites, site)->len;
        }
        uint32_t site = builder->place_sites[index] - 1;
        g_array_append_val(builder->stacks->frames, site);
        g_array_index(sites, struct site, site).function->module->weight += weight;
    }
}

/* The user's own code thus has the same colour in every profile. */
static int programs_then_heaviest(gconstpointer left, gconstpointer right)
{
    const struct shown_module *const *a = left, *const *b = right;
    if ((*a)->is_program != (*b)->is_program)
        return (*b)->is_program - (*a)->is_program;
    return ((*a)->weight < (*b)->weight) - ((*a)->weight > (*b)->weight);
}

static int by_name(gconstpointer left, gconstpointer right)
{
    const struct shown_function *const *a = left, *const *b = right;
    return strcmp((*a)->name, (*b)->name);
}

static void number_and_color(struct stacks *stacks)
{
    g_ptr_array_sort(stacks->modules, programs_then_heaviest);
    for (size_t index = 0, rank = 0; index < stacks->modules->len; index++) {
        struct shown_module *module = stacks->modules->pdata[index];
        module->index = index;
        module->color = module_color(module->kind, rank);
        rank += module->kind == FUNCTION_NATIVE;
    }
    g_ptr_array_sort(stacks->functions, by_name);
    for (size_t index = 0; index < stacks->functions->len; index++) {
        struct shown_function *function = stacks->functions->pdata[index];
        function->index = index;
        function->color = function_color(function->module->color, function->name);
    }
}

bool stacks_init(struct stacks *stacks, const struct report_request *request,
                 enum stack_naming naming, GError **error)
{
    const struct report_options *options = request->options;
    if (options->mean)
        return fail(error, "a flame graph cannot show -mean, as means do not add up; use -top");
    Profile *profile = request->profile;
    aggregate_profile(profile,
                      naming == NAME_BY_FUNCTION ? GRANULARITY_LINES : options->granularity,
                      options->no_inlines);

    *stacks = (struct stacks){
        .modules = g_ptr_array_new_with_free_func(free_module),
        .functions = g_ptr_array_new_with_free_func(free_function),
        .sites = g_array_new(false, false, sizeof(struct site)),
        .frames = g_array_new(false, false, sizeof(uint32_t)),
        .starts = g_new0(size_t, profile->samples->len + 1),
        .is_difference = profile_is_difference(profile),
    };
    g_autoptr(GHashTable) modules = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) functions = g_hash_table_new(g_str_hash, g_str_equal);
    struct builder builder = {
        .stacks = stacks, .naming = naming, .modules = modules, .functions = functions};
    places_init(&builder.places, profile, false);
    builder.place_sites = g_new0(uint32_t, builder.places.all->len);

    for (size_t index = 0; index < profile->samples->len; index++) {
        const struct sample *sample = profile_sample(profile, index);
        double weight = fabs((double)sample->values[request->sample_index]);
        for (size_t depth = sample->depth; depth-- > 0;)
            add_frames(&builder, sample->frames[depth], weight);
        stacks->starts[index + 1] = stacks->frames->len;
        stacks->has_base |= label_set_find(sample->labels, LABEL_DIFF_BASE) != NULL;
    }
    stacks->knows_noise = stacks->has_base && has_sampling_period(profile);
    g_free(builder.place_sites);
    places_deinit(&builder.places);
    number_and_color(stacks);
    return true;
}

void stacks_deinit(struct stacks *stacks)
{
    g_clear_pointer(&stacks->modules, g_ptr_array_unref);
    g_clear_pointer(&stacks->functions, g_ptr_array_unref);
    g_clear_pointer(&stacks->sites, g_array_unref);
    g_clear_pointer(&stacks->frames, g_array_unref);
    g_clear_pointer(&stacks->starts, g_free);
}
