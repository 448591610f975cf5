#include "transform/samples.h"

#include "profile/diagnostics.h"

void keep_samples(Profile *profile, const bool *chosen, bool wanted)
{
    size_t kept = 0;
    for (size_t index = 0; index < profile->samples->len; index++)
        if (chosen[index] == wanted)
            *profile_sample(profile, kept++) = *profile_sample(profile, index);
    g_array_set_size(profile->samples, kept);
}

void remove_samples_without_frames(Profile *profile)
{
    g_autofree bool *has_frames = g_new0(bool, profile->samples->len);
    for (size_t index = 0; index < profile->samples->len; index++)
        has_frames[index] = profile_sample(profile, index)->depth > 0;
    keep_samples(profile, has_frames, true);
}

bool find_sample_index(const Profile *profile, const char *name, size_t *index, GError **error)
{
    size_t count = profile->sample_types->len;
    guint64 number = profile->default_sample_type;
    if ((!*name || g_ascii_string_to_unsigned(name, 10, 0, G_MAXINT, &number, NULL)) &&
        number < count) {
        *index = number;
        return true;
    }

    /* Heap profiles with no totals of allocations call their types "space" and "objects". */
    bool wants_allocated = g_str_has_prefix(name, "alloc_");
    const char *short_name =
        wants_allocated || g_str_has_prefix(name, "inuse_") ? strchr(name, '_') + 1 : name;
    g_autoptr(GString) choices = g_string_new(NULL);
    for (size_t candidate = 0; candidate < count; candidate++) {
        const char *type = g_array_index(profile->sample_types, struct value_type, candidate).type;
        if (g_str_equal(type, name) || g_str_equal(type, short_name)) {
            if (wants_allocated && !g_str_equal(type, name))
                warn_user("the profile counts no freed memory, so %s is what is in use", name);
            *index = candidate;
            return true;
        }
        g_string_append_printf(choices, "%s%s", candidate ? ", " : "", type);
    }
    return fail(error, "the profile has no sample type \"%s\"; -sample_index can be %s", name,
                choices->str);
}

int64_t profile_total(const Profile *profile, size_t sample_index, bool mean)
{
    struct sum {
        int64_t value, divisor;
    } all = {0}, base = {0};

    for (size_t index = 0; index < profile->samples->len; index++) {
        const struct sample *sample = profile_sample(profile, index);
        int64_t value = (int64_t)value_magnitude(sample->values[sample_index]);
        int64_t divisor = mean ? sample->values[0] : 0;
        all = (struct sum){add_values(all.value, value), add_values(all.divisor, divisor)};
        if (label_set_find(sample->labels, LABEL_DIFF_BASE))
            base = (struct sum){add_values(base.value, value), add_values(base.divisor, divisor)};
    }
    return base.value > 0 ? mean_value(base.value, base.divisor)
                          : mean_value(all.value, all.divisor);
}
