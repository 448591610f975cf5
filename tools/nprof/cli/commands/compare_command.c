#include "cli/commands/compare_command.h"

#include "cli/generate.h"
#include "cli/output.h"
#include "compare/write.h"
#include "load/separate_runs.h"
#include "profile/diagnostics.h"
#include "profile/merge.h"
#include "profile/timeline.h"
#include "report/memory_file.h"
#include "transform/compare.h"
#include "transform/samples.h"

#include <math.h>
#include <stdlib.h>

enum {
    EXIT_REGRESSION = 3,
    USUAL_ROW_COUNT = 20
};

typedef struct compare_job {
    struct options options;
    const char *gate;
    bool wants_markdown;
    size_t base_count; /* how many of the options' files stand before the -- */
    double fail_above;

    Runs *runs;
    Merger *sums[SIDE_COUNT]; /* only for another report */
} CompareJob;

static void compare_job_deinit(CompareJob *job)
{
    options_deinit(&job->options);
    runs_free(job->runs);
    for (enum side side = 0; side < SIDE_COUNT; side++)
        g_clear_pointer(&job->sums[side], merger_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CompareJob, compare_job_deinit)

#define FIELD(kind_, field) .kind = FLAG_##kind_, .offset = offsetof(CompareJob, field)

static const struct flag compare_flags[] = {
    {"fail_above", FIELD(TEXT, gate), "N%",
     "exit with 3 if the total is worse by more than this beyond doubt"},
    {"json", FIELD(SWITCH, options.shape.json), .help = "write JSON"},
    {"markdown", FIELD(SWITCH, wants_markdown), .help = "write Markdown, for a pull request"},
    {0},
};

static void print_help(void)
{
    puts("Usage: nprof compare [FLAG...] BASE... -- NEW...\n"
         "\n"
         "Says whether the total and each function changed between two sets of runs, which\n"
         "nprof record -repeat=N makes. The filters and other flags of nprof -help apply too, and\n"
         "a report such as -html shows the difference of the sides' means.\n");
    for (const struct flag *flag = compare_flags; flag->help; flag++)
        print_flag_help("-", flag);
}

static bool parse_words(CompareJob *job, char **words, GError **error)
{
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    bool has_divider = false;
    for (;; words++) {
        g_auto(FlagUse) use = *words && is_flag(*words) ? flag_use_parse(*words) : (FlagUse){0};
        if (use.name && *use.name && flag_find(compare_flags, use.name)) {
            if (!flag_apply(compare_flags, "nprof compare", &words, job, error))
                return false;
        } else if (*words && (has_divider || !g_str_equal(*words, "--"))) {
            g_ptr_array_add(others, *words);
        } else {
            g_ptr_array_add(others, NULL);
            if (!options_parse(&job->options, (char **)others->pdata, error))
                return false;
            if (!*words)
                break;
            g_ptr_array_set_size(others, 0);
            has_divider = true;
            job->base_count = job->options.sources.files->len;
        }
    }
    /* Two names can only mean one for each side. */
    if (!has_divider && job->options.sources.files->len == SIDE_COUNT)
        job->base_count = 1;
    return true;
}

static bool check_job(CompareJob *job, GError **error)
{
    const struct options *options = &job->options;
    if (!job->base_count || job->base_count == options->sources.files->len)
        return fail(error, "each side needs a run: nprof compare BASE... -- NEW...");
    if (options->sources.bases->len || options->sources.diff_bases->len ||
        options->sources.normalize || options->shape.mean || *options->sources.times.diff_range)
        return fail(error,
                    "nprof compare takes no -base, -diff_base, -diff_range, -normalize or -mean");
    if (job->wants_markdown && (options->shape.json || options->report))
        return fail(error, "-markdown and -%s are both outputs; give one",
                    options->report ? options->report->name : "json");
    if (job->gate) {
        char *end;
        job->fail_above = g_ascii_strtod(job->gate, &end) / 100;
        if (end == job->gate || !g_regex_match_simple("^ *%? *$", end, G_REGEX_RAW, 0) ||
            !isfinite(job->fail_above) || job->fail_above < 0)
            return fail(error, "-fail_above takes a percentage such as 5%%, not \"%s\"", job->gate);
    }
    return options_check(options, error) && check_report_output(options, error);
}

static bool add_profile(CompareJob *job, enum side side, Profile *profile,
                        const struct options *options, GError **error)
{
    /* A heap may well be empty, but time that has no sample was not measured. */
    if (!profile->samples->len && !g_str_equal(profile->period_type.unit, "bytes"))
        return fail(error, "a run with no samples says nothing; leave it out");
    /* In this order, since a range of a heap has other sample types than the whole. */
    size_t sample_index;
    if (!select_times(profile, &options->sources.times, error) ||
        !find_sample_index(profile, options->sample_index, &sample_index, error))
        return false;
    timeline_drop(profile, "it is a mean of runs");
    return (!job->sums[side] || merger_add(job->sums[side], profile, error)) &&
           filter_profile(profile, options, error) &&
           runs_add(job->runs, side, profile, sample_index, options->shape.granularity,
                    options->shape.no_inlines, error);
}

static bool add_run(CompareJob *job, enum side side, GPtrArray *files, GError **error)
{
    struct options options = job->options;
    options.sources.files = files;
    options.filters.may_match_nothing = true;
    options.report = report_find("top");
    g_autoptr(Profile) profile = load_profile(&options.sources, options.sample_index, true, error);
    if (!profile)
        return false;
    bool is_added = add_profile(job, side, profile, &options, error);
    if (!is_added)
        g_prefix_error(error, "cannot compare %s: ", (char *)files->pdata[files->len - 1]);
    return is_added;
}

static bool add_side(CompareJob *job, enum side side, GError **error)
{
    const GPtrArray *files = job->options.sources.files;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t index = 0; index < files->len; index++)
        if ((index < job->base_count) == (side == SIDE_BASE))
            g_ptr_array_add(names, files->pdata[index]);
    g_autoptr(GPtrArray) runs = separate_runs(names, job->options.sample_index, error);
    if (!runs)
        return false;
    if (!runs->len || runs->len > MAX_RUNS)
        return fail(error, "each side needs from 1 to %d runs, and one has %u", MAX_RUNS,
                    runs->len);
    job->sums[side] = job->options.report ? merger_new() : NULL;
    for (size_t index = 0; index < runs->len; index++)
        if (!add_run(job, side, runs->pdata[index], error))
            return false;
    return true;
}

static bool report_means(CompareJob *job, const struct comparison_request *request, GError **error)
{
    g_autoptr(Profile) base = merger_finish(job->sums[SIDE_BASE]);
    g_autoptr(Profile) new = merger_finish(job->sums[SIDE_NEW]);
    average_runs(base, job->runs->counts[SIDE_BASE]);
    average_runs(new, job->runs->counts[SIDE_NEW]);
    g_autoptr(Profile) difference =
        subtract_profile(new, base, &(struct comparison){.keeps_base_apart = true}, error);
    if (!difference)
        return false;
    g_autoptr(GPtrArray) summary = comparison_summary(request);
    for (size_t index = 0; index < summary->len; index++)
        g_ptr_array_add(difference->comments,
                        (char *)profile_intern(difference, summary->pdata[index]));

    /* A report names the sides by their files. */
    struct source_options *sources = &job->options.sources;
    for (size_t index = 0; index < job->base_count; index++)
        g_ptr_array_add(sources->diff_bases, g_ptr_array_remove_index(sources->files, 0));
    sources->times.range = sources->times.slower_than = "";
    return generate_report(difference, &job->options, false, error);
}

static bool write_result(CompareJob *job, const struct comparison_request *request, GError **error)
{
    g_auto(MemoryFile) memory;
    FILE *output = memory_file_init(&memory);
    (job->options.shape.json ? write_comparison_json
     : job->wants_markdown   ? write_comparison_markdown
                             : write_comparison_text)(request, output);
    return memory_file_finish(&memory, error) &&
           write_output_file(*job->options.output ? job->options.output : "-", memory.bytes,
                             memory.size, error);
}

int run_compare(char **words, GError **error)
{
    g_auto(CompareJob) job = {.runs = runs_new(), .fail_above = NAN};
    const struct options *options = &job.options;
    options_init(&job.options);
    if (!parse_words(&job, words, error))
        return EXIT_USAGE;
    if (options->wants_help) {
        print_help();
        return flush_stdout(error) ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    if (!check_job(&job, error))
        return EXIT_USAGE;
    timelines_are_skipped = !selects_times(&options->sources.times);
    if (!add_side(&job, SIDE_BASE, error) || !add_side(&job, SIDE_NEW, error))
        return EXIT_FAILURE;
    g_auto(GStrv) filters = describe_filters(&options->filters);
    /* A misspelt -focus must not keep a gate open for ever. */
    if (*filters && !job.runs->stacks->len) {
        fail(error, "the filters keep no sample of any run");
        return EXIT_FAILURE;
    }

    g_autoptr(RunComparison) comparison =
        run_comparison_new(job.runs, job.fail_above > 0 ? job.fail_above : TOTAL_RESOLUTION);
    int row_count = !options->trim ? 0 : options->shape.node_count;
    struct comparison_request request = {comparison, (const char *const *)filters,
                                         options->shape.unit,
                                         row_count >= 0        ? row_count
                                         : options->shape.json ? 0
                                                               : USUAL_ROW_COUNT,
                                         job.fail_above};
    if (!(options->report ? report_means : write_result)(&job, &request, error))
        return EXIT_FAILURE;
    return comparison_fails_gate(&request) ? EXIT_REGRESSION : EXIT_SUCCESS;
}
