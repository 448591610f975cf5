#include "cli/commands/scrape.h"

#include "cli/options.h"
#include "cli/output.h"
#include "profile/diagnostics.h"
#include "profile/timeline.h"
#include "report/export/exports.h"
#include "transform/interpreter.h"
#include "transform/samples.h"
#include "transform/scrape/scrape.h"

#include <stdlib.h>

static const struct kind {
    const char *name;
    bool is_cumulative;
    const char *default_type; /* or NULL for the profile's own */
    /* Set for Go's profiles that we do not take. Scrapers ask for these unless told not to, and
     * call a target unhealthy if it has none, so they get an empty one. */
    struct value_type empty_types[2];
} kinds[] = {
    {.name = "timed"}, /* of any kind, over some seconds */
    {"timed-allocs", .default_type = "alloc_space"},
    {"heap", .is_cumulative = true},
    {"allocs", .is_cumulative = true, .default_type = "alloc_space"},
    {"block", .empty_types = {{"contentions", "count"}, {"delay", "nanoseconds"}}},
    {"mutex", .empty_types = {{"contentions", "count"}, {"delay", "nanoseconds"}}},
    {"goroutine", .empty_types = {{"goroutine", "count"}}},
};

static Profile *make_empty(const struct kind *kind)
{
    Profile *profile = profile_new();
    for (size_t index = 0; index < 2 && kind->empty_types[index].type; index++)
        profile_add_sample_type(profile, kind->empty_types[index].type,
                                kind->empty_types[index].unit);
    profile->default_sample_type = profile->sample_types->len - 1;
    profile->period_type = *profile_sample_type(profile, 0);
    profile->period = 1;
    profile->start_time = g_get_real_time() * 1000;
    const char *comment = "This profile is empty because nprof does not measure this";
    g_ptr_array_add(profile->comments, (void *)profile_intern(profile, comment));
    return profile;
}

static Profile *load(const struct kind *kind, const struct options *options, GError **error)
{
    struct source_options sources = options->sources;
    sources.is_for_export = true;
    timelines_are_skipped = true;
    g_autoptr(Profile) whole = load_profile(&sources, "", true, error);
    if (!whole)
        return NULL;
    hide_interpreter_frames(whole);
    g_autoptr(Profile) profile = adapt_for_scrapers(whole, kind->is_cumulative, error);
    if (profile && kind->default_type &&
        !find_sample_index(profile, kind->default_type, &profile->default_sample_type, error))
        return NULL;
    return g_steal_pointer(&profile);
}

static bool answer(const struct kind *kind, const struct options *options, GError **error)
{
    g_autoptr(Profile) profile =
        kind->empty_types[0].type ? make_empty(kind) : load(kind, options, error);
    struct report_request request = {.profile = profile, .options = &options->shape};
    return profile && write_proto(&request, stdout, error) && flush_stdout(error);
}

int run_scrape(char **words, GError **error)
{
    const struct kind *kind = NULL;
    for (size_t index = 0; words[0] && index < G_N_ELEMENTS(kinds); index++)
        kind = g_str_equal(words[0], kinds[index].name) ? &kinds[index] : kind;
    if (!kind || (!kind->empty_types[0].type && !words[1])) {
        fail(error, "nprof scrape is for the endpoint, and takes KIND [BINARY] PROFILE...");
        return EXIT_USAGE;
    }
    struct options options;
    options_init(&options);
    bool succeeded = options_parse(&options, words + 1, error) && answer(kind, &options, error);
    options_deinit(&options);
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
