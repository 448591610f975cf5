#include "record/record_summary.h"

#include "load/runs.h"
#include "profile/diagnostics.h"
#include "read/read.h"
#include "symbolize/symbolize.h"
#include "transform/measure.h"
#include "transform/samples.h"

static void append_word(GString *command, const char *word)
{
    bool is_plain = g_regex_match_simple("^[\\w./+,=@:%-]+$", word, G_REGEX_RAW, 0);
    g_autofree char *quoted = is_plain ? g_strdup(word) : g_shell_quote(word);
    g_string_append_printf(command, " %s%s", *word == '-' ? "./" : "", quoted);
}

static void append_total(GString *text, const Profile *profile, size_t index)
{
    const struct value_type *type = profile_sample_type(profile, index);
    double total = (double)profile_total(profile, index, false);
    g_string_append_printf(text, "%s%s: %s", text->len ? ", " : "", type->type,
                           format_measure(total, type->unit, "auto").text);
}

void tell_totals(const char *path, const Profile *profile)
{
    g_autoptr(GString) totals = g_string_new(NULL);
    append_total(totals, profile, profile->default_sample_type);
    for (size_t index = 0; index < profile->sample_types->len; index++)
        if (g_str_equal(profile_sample_type(profile, index)->type, "peak_space"))
            append_total(totals, profile, index);
    if (profile->processes->len > 1)
        g_string_append_printf(totals, ", in %u processes", profile->processes->len);
    warn_user("wrote %s (%s)", path, profile->samples->len ? totals->str : "no samples");
}

void tell_how_to_view(const char *path, const char *flag, const char *hint)
{
    g_autoptr(GString) words = g_string_new(flag ? " " : "");
    g_string_append(words, flag ?: "");
    append_word(words, path);
    warn_user("view with: nprof -top%s  # %s", words->str, hint);
}

void summarize_dumps(const char *prefix, const GPtrArray *dumps, bool has_time_profile)
{
    g_autoptr(GPtrArray) latest = g_ptr_array_copy((GPtrArray *)dumps, NULL, NULL);
    keep_latest_dumps(latest);
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    for (size_t index = 0; index < latest->len; index++)
        g_ptr_array_add(paths, ((struct recorded_file *)latest->pdata[index])->path);
    g_autoptr(GError) error = NULL;
    g_autoptr(Profile) sum = read_profiles((const char **)paths->pdata, paths->len, &error);
    if (!sum) {
        warn_user("%s", error->message);
        return;
    }
    g_autofree char *list = brief_list(paths);
    tell_totals(list, sum);
    if (sum->samples->len)
        tell_how_to_view(prefix, has_time_profile ? "-inuse_space" : NULL,
                         "add -own_code for your functions, -peak_space for the peak");
    if (latest->len < dumps->len)
        warn_user("earlier heap dumps lie beside %s (%u); -base compares two",
                  (const char *)paths->pdata[0], dumps->len - latest->len);
    /* Dumps hold no names. This keeps the builds that have them. */
    symbolize_profile(sum, &(struct symbolize_options){0}, NULL);
}
