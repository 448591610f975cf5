#include "record/top/totals.h"

#include "profile/diagnostics.h"
#include "symbolize/symbolize.h"
#include "transform/interpreter.h"
#include "transform/measure.h"
#include "transform/own_code.h"

static guint hash_cost(const void *pointer)
{
    const struct cost *cost = pointer;
    return g_str_hash(cost->function) * 31 + (cost->thread ? g_str_hash(cost->thread) : 0);
}

static gboolean is_same_row(const void *left, const void *right)
{
    const struct cost *a = left, *b = right;
    return g_str_equal(a->function, b->function) && g_strcmp0(a->thread, b->thread) == 0 &&
           a->is_own_code == b->is_own_code;
}

static void free_cost(void *pointer)
{
    struct cost *cost = pointer;
    g_free(cost->function);
    g_free(cost->thread);
    g_free(cost);
}

static struct cost *row_for(Totals *totals, const struct cost *like)
{
    struct cost *cost = g_hash_table_lookup(totals->costs, like);
    if (!cost) {
        cost = g_new(struct cost, 1);
        *cost = (struct cost){g_strdup(like->function), g_strdup(like->thread),
                              .is_own_code = like->is_own_code};
        g_hash_table_add(totals->costs, cost);
    }
    return cost;
}

Totals *totals_new(const Totals *earlier)
{
    Totals *totals = g_atomic_rc_box_new0(Totals);
    if (earlier)
        *totals = *earlier;
    totals->costs = g_hash_table_new_full(hash_cost, is_same_row, free_cost, NULL);
    if (!earlier)
        return totals;
    GHashTableIter rows;
    g_hash_table_iter_init(&rows, earlier->costs);
    for (const struct cost *cost; g_hash_table_iter_next(&rows, (void **)&cost, NULL);) {
        struct cost *copy = row_for(totals, cost);
        copy->flat = cost->flat;
        copy->cumulative = cost->cumulative;
    }
    return totals;
}

static void clear_totals(void *totals)
{
    g_hash_table_unref(((Totals *)totals)->costs);
}

void totals_release(void *totals)
{
    g_atomic_rc_box_release_full(totals, clear_totals);
}

/* Interned in the profile. */
static const char *name_of(Profile *profile, const struct location *location, size_t line)
{
    if (location->line_count)
        return location->lines[line].function->name;
    bool has_file = location->mapping && *location->mapping->path;
    g_autofree char *module = has_file ? g_path_get_basename(location->mapping->path) : NULL;
    g_autofree char *name = g_strdup_printf("[%s]", module ?: "unknown");
    return profile_intern(profile, name);
}

static void add_sample(Totals *totals, Profile *profile, const struct sample *sample, int64_t time,
                       bool is_own_code, GHashTable *seen)
{
    const struct label *label = label_set_find(sample->labels, LABEL_THREAD);
    const char *threads[] = {NULL, label && label->text ? label->text : ""};
    g_hash_table_remove_all(seen);
    for (size_t depth = 0; depth < sample->depth; depth++) {
        for (size_t line = 0; line < MAX(sample->frames[depth]->line_count, 1); line++) {
            const char *name = name_of(profile, sample->frames[depth], line);
            /* A function that recurses counts once. */
            size_t count = g_hash_table_add(seen, (void *)name) ? G_N_ELEMENTS(threads) : 0;
            for (size_t i = 0; i < count; i++) {
                struct cost like = {(char *)name, (char *)threads[i], .is_own_code = is_own_code};
                struct cost *cost = row_for(totals, &like);
                cost->flat = add_saturating(cost->flat, depth || line ? 0 : time);
                cost->cumulative = add_saturating(cost->cumulative, time);
            }
        }
    }
}

/* Returns their sum. `unit` is the profile's, in nanoseconds. */
static int64_t add_samples(Totals *totals, Profile *profile, double unit, bool is_own_code)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    int64_t sum = 0;
    for (size_t index = 0; index < profile->samples->len; index++) {
        const struct sample *sample = profile_sample(profile, index);
        double amount = (double)sample->values[profile->default_sample_type] * unit;
        int64_t time = (int64_t)CLAMP(amount, 0, 1e18);
        add_sample(totals, profile, sample, time, is_own_code, seen);
        sum = add_saturating(sum, time);
    }
    return sum;
}

bool totals_add(Totals *totals, Profile *profile, const char *sysroot, GError **error)
{
    const struct value_type *type = profile_sample_type(profile, profile->default_sample_type);
    struct measure unit = convert_measure(1, type->unit, "ns");
    if (!g_str_equal(unit.unit, "ns") || !is_known_unit(type->unit))
        return fail(error, "nprof top shows time, and this profile has %s", type->type);
    if (!symbolize_profile(profile, &(struct symbolize_options){.sysroot = sysroot}, error))
        return false;
    hide_interpreter_frames(profile);
    totals->sum = add_saturating(totals->sum, add_samples(totals, profile, unit.amount, false));
    keep_own_code(profile);
    add_samples(totals, profile, unit.amount, true);
    return true;
}

struct cost totals_find(const Totals *totals, const struct cost *like)
{
    const struct cost *found = totals ? g_hash_table_lookup(totals->costs, like) : NULL;
    return found ? *found : (struct cost){0};
}
