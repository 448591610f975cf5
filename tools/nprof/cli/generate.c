#include "cli/generate.h"

#include "cli/first_screen.h"
#include "cli/output.h"
#include "profile/diagnostics.h"
#include "report/legend.h"
#include "report/memory_file.h"
#include "transform/interpreter.h"
#include "transform/labels.h"
#include "transform/namesakes.h"
#include "transform/own_code.h"
#include "transform/paths.h"
#include "web/browser.h"

#include <stdlib.h>
#include <unistd.h>

bool report_needs_lines(const struct options *options)
{
    return options->report->needs_lines || options->shape.granularity != GRANULARITY_FUNCTIONS ||
           options->shape.own_code || filters_need_files(&options->filters);
}

static struct report_options settled_shape(const struct options *options)
{
    struct report_options shape = options->shape;
    shape.sort_by_cumulative = options->sort == SORT_CUMULATIVE;
    shape.open_browser = !options->no_browser;
    if (shape.node_count < 0)
        shape.node_count = options->report->default_node_count;
    if (!options->trim) {
        shape.node_count = 0;
        shape.node_fraction = shape.edge_fraction = 0;
    }
    return shape;
}

/* Fills in the sample type and the totals of the unfiltered profile. */
static bool choose_values(struct report_request *request, const struct options *options,
                          GError **error)
{
    const Profile *profile = request->profile;
    if (!find_sample_index(profile, options->sample_index, &request->sample_index, error))
        return false;
    open_on_peak(request, options);
    compare_with_resident_memory(request, options);
    const char *unit = options->shape.unit;
    if (is_known_unit(profile_sample_type(profile, request->sample_index)->unit) &&
        !is_known_unit(unit) &&
        !g_strv_contains((const char *[]){"", "auto", "minimum", NULL}, unit))
        return fail(error, "-unit takes a unit such as ms or kB, auto or minimum, not \"%s\"",
                    unit);
    request->total = profile_total(profile, request->sample_index, options->shape.mean);
    if (profile->losses->len)
        request->recorded_total = profile_total(profile, profile->default_sample_type, false);
    return true;
}

static void add_tag_frames(Profile *profile, const char *flag, const char *keys, enum stack_end end,
                           const char *unit)
{
    if (*keys && !add_label_frames(profile, keys, end, unit))
        warn_user("-%s=%s matched no samples; -tags lists the labels", flag, keys);
}

static bool add_tag(Profile *profile, const char *label, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(label, "=", 2);
    if (!*parts[0] || !parts[1] || !*parts[1])
        return fail(error, "-tagadd takes KEY=VALUE, not \"%s\"", label);
    set_missing_label(profile, parts[0], parts[1]);
    return true;
}

static bool transform_profile(Profile *profile, const struct options *options,
                              FrameTexts **frame_texts, GError **error)
{
    if (*options->tag_add && !add_tag(profile, options->tag_add, error))
        return false;
    /* These come first, so that the filters can match the new frames. */
    add_tag_frames(profile, "tagroot", options->tag_root, STACK_ROOT, options->shape.unit);
    add_tag_frames(profile, "tagleaf", options->tag_leaf, STACK_LEAF, options->shape.unit);
    if (!apply_filters(profile, &options->filters, error))
        return false;
    if (options->report->filters_again)
        *frame_texts = frame_texts_new(profile);
    if (!options->show_interpreter)
        hide_interpreter_frames(profile);
    if (options->shape.own_code && !options->report->filters_again)
        keep_own_code(profile);
    trim_source_paths(profile, options->shape.trim_path, options->shape.source_path);
    /* The viewer goes by functions at any granularity. */
    bool goes_by_name =
        options->shape.granularity == GRANULARITY_FUNCTIONS || options->report->needs_lines;
    if (goes_by_name && !options->report->keeps_names)
        qualify_python_namesakes(profile);
    return true;
}

static bool write_to_file(const struct report *report, const struct report_request *request,
                          const char *path, GError **error)
{
    g_auto(MemoryFile) memory;
    FILE *output = memory_file_init(&memory);
    progress_update("making the report", 0, 1);
    bool is_written = report->write(request, output, error);
    progress_clear();
    if (!is_written || !memory_file_finish(&memory, error))
        return false;
    if (*path)
        return write_output_file(path, memory.bytes, memory.size, error);
    return report->viewer ? open_in_viewer(report, memory.bytes, memory.size, error)
                          : write_new_file(report->file_suffix, memory.bytes, memory.size, error);
}

/* Only -proto makes something that can take a profile's place. */
bool check_report_output(const struct options *options, GError **error)
{
    const struct source_options *sources = &options->sources;
    const GPtrArray *lists[] = {sources->files, sources->bases, sources->diff_bases};
    if (!*options->output || options->report == report_find("proto"))
        return true;
    for (size_t list = 0; list < G_N_ELEMENTS(lists); list++)
        for (size_t index = 0; index < lists[list]->len; index++)
            if (is_same_regular_file(options->output, lists[list]->pdata[index]))
                return fail(
                    error,
                    "%s is an input, and the report would replace it; choose another -output",
                    options->output);
    return true;
}

static bool report_on(Profile *profile, const struct options *options, bool is_in_shell,
                      GError **error)
{
    struct report_options shape = settled_shape(options);
    g_auto(GStrv) filters = describe_filters(&options->filters);
    struct report_request request = {
        .profile = profile,
        .options = &shape,
        .filters = (const char *const *)filters,
        .argument = options->report_argument,
        .sources = options->sources.files,
        .base_sources =
            options->sources.bases->len ? options->sources.bases : options->sources.diff_bases,
    };
    g_autoptr(FrameTexts) frame_texts = NULL;
    if (!choose_values(&request, options, error) ||
        !transform_profile(profile, options, &frame_texts, error))
        return false;
    request.frame_texts = frame_texts;
    suggest_own_code(&request, options);
    if (options->relative_percentages)
        request.total = profile_total(profile, request.sample_index, shape.mean);

    const struct report *report = options->report;
    bool avoids_stdout =
        report->file_suffix && (report->viewer || is_in_shell || isatty(STDOUT_FILENO));
    if (!report->writes_nothing && (*options->output || avoids_stdout))
        return write_to_file(report, &request, options->output, error);
    /* A line of progress must be gone before the report begins. */
    if (!report->writes_nothing && isatty(STDERR_FILENO))
        return write_to_file(report, &request, "-", error);
    return report->write(&request, stdout, error) && flush_stdout(error);
}

bool generate_report(Profile *profile, const struct options *options, bool is_in_shell,
                     GError **error)
{
    const struct time_selection *times = &options->sources.times;
    if (!check_report_output(options, error))
        return false;
    if (!*times->diff_range)
        return select_times(profile, times, error) &&
               report_on(profile, options, is_in_shell, error);
    g_autoptr(Profile) difference =
        compare_ranges(profile, times, options->sources.normalize, error);
    return difference && report_on(difference, options, is_in_shell, error);
}

bool filter_profile(Profile *profile, const struct options *options, GError **error)
{
    g_autoptr(FrameTexts) frame_texts = NULL;
    return transform_profile(profile, options, &frame_texts, error);
}

bool print_profile_header(Profile *profile, const struct options *options, GError **error)
{
    struct report_request request = {.profile = profile, .options = &options->shape};
    if (!choose_values(&request, options, error))
        return false;
    struct value_format format = value_format_of(&request);
    g_autoptr(GPtrArray) legend = legend_new(&request, &format);
    legend_print(legend, stdout);
    return true;
}
