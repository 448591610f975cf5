#include "config.h"

#include "cli/commands/compare_command.h"
#include "cli/commands/scrape.h"
#include "cli/commands/symbols.h"
#include "cli/generate.h"
#include "cli/habits.h"
#include "cli/malloc_tuning.h"
#include "cli/output.h"
#include "cli/record_command.h"
#include "cli/running/commands.h"
#include "cli/shell.h"
#include "load/load.h"
#include "profile/diagnostics.h"
#include "profile/timeline.h"
#include "record/preload.h"

#include <stdlib.h>
#include <unistd.h>

static void print_help(void)
{
    puts(
        "Usage: nprof [REPORT] [FLAG...] [BINARY] PROFILE...\n"
        "       nprof record [-o FILE] [FLAG...] -- COMMAND...\n"
        "       nprof compare [FLAG...] BASE... -- NEW...\n"
        "       nprof record -p PID [-seconds=N] [-o FILE] [FLAG...]\n"
        "       nprof dump -p PID [-json]\n"
        "       nprof top -p PID | URL\n"
        "\n"
        "A PROFILE is a file (nprof.out), a heap prefix, a folder, - for stdin or an http:// URL;\n"
        "several are merged. With no report, nprof starts a shell. Flags take one dash or two,\n"
        "and =VALUE or a separate value.\n"
        "For recording, see nprof record -help.");
    print_options_help(false, NULL);
}

static Profile *load(struct options *options, bool needs_lines, GError **error)
{
    struct source_options *sources = &options->sources;
    timelines_are_skipped =
        options->report && !options->report->uses_timeline && !selects_times(&sources->times);
    Profile *profile = load_profile(sources, options->sample_index, needs_lines, error);
    if (sources->bases->len || sources->diff_bases->len)
        sources->times = (struct time_selection){"", "", ""}; /* they have been applied */
    return profile;
}

/* With no report flag, commands come from the user or from a script, or else -top is meant. */
static int run_without_report(struct options *options, GError **error)
{
    bool has_user = isatty(STDIN_FILENO);
    g_autoptr(Profile) profile = load(options, true, error);
    if (!profile)
        return EXIT_FAILURE;
    if (has_user && (isatty(STDOUT_FILENO) || options->interactive))
        return run_shell(profile, options, error) ? EXIT_SUCCESS : EXIT_FAILURE;

    bool has_no_commands = true;
    if (!has_user && !run_script(profile, options, &has_no_commands))
        return EXIT_FAILURE;
    options->report = report_find("top");
    bool succeeded = !has_no_commands || generate_report(profile, options, false, error);
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int run(struct options *options, char **words, GError **error)
{
    if (!options_parse(options, words, error))
        return EXIT_USAGE;
    if (!options->wants_help && !options_check(options, error))
        return EXIT_USAGE;
    if (options->wants_help || options->wants_version) {
        if (options->wants_help)
            print_help();
        else
            puts(PACKAGE_STRING);
        return flush_stdout(error) ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    if (options->wants_library) {
        g_autofree char *library = preload_library(error);
        if (library)
            puts(library);
        return library && flush_stdout(error) ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    assume_default_profile(options);
    if (!options->sources.files->len) {
        if (options->report_argument)
            fail(error, "no profile was given, and %s is taken as the %s of -%s",
                 options->report_argument, options->report->argument, options->report->name);
        else
            fail(error,
                 "no profile was given; make one with nprof record -- COMMAND, or nprof record -p "
                 "PID; see nprof -help");
        return EXIT_USAGE;
    }
    if (options->shape.json)
        options->report = report_find("top");
    if (!options->report)
        return run_without_report(options, error);

    options->sources.is_for_export = options->report->keeps_names;
    g_autoptr(Profile) profile = load(options, report_needs_lines(options), error);
    return profile && generate_report(profile, options, false, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int count, char **arguments)
{
    tune_malloc();
    g_autoptr(GError) error = NULL;
    int status;
    translate_habits(arguments + (count > 0));
    if (count > 1 && g_str_equal(arguments[1], "record")) {
        status = run_record(arguments + 2, &error);
    } else if (count > 1 && g_str_equal(arguments[1], "dump")) {
        status = run_dump(arguments + 2, &error);
    } else if (count > 1 && g_str_equal(arguments[1], "compare")) {
        status = run_compare(arguments + 2, &error);
    } else if (count > 1 && g_str_equal(arguments[1], "top")) {
        status = run_top(arguments + 2, &error);
    } else if (count > 1 && g_str_equal(arguments[1], "symbols")) {
        status = run_symbols(arguments + 2, &error);
    } else if (count > 1 && g_str_equal(arguments[1], "scrape")) {
        status = run_scrape(arguments + 2, &error);
    } else {
        struct options options;
        options_init(&options);
        status = run(&options, arguments + (count > 0), &error);
        options_deinit(&options);
        if (error)
            add_advice(arguments + (count > 0), &error);
    }
    if (error)
        warn_user("%s", error->message);
    return status;
}
