#include "cli/running/commands.h"

#include "cli/flag.h"
#include "load/fetch/fetch.h"
#include "profile/diagnostics.h"
#include "profile/timeline.h"
#include "record/top/top.h"

#include <stdlib.h>

struct top_options {
    int process_id;
    const char *url;
    double seconds;
    bool wall, own_code, children, wants_help;
};

#define FIELD(kind_, field) .kind = FLAG_##kind_, .offset = offsetof(struct top_options, field)

static const struct flag top_flags[] = {
    {"p", FIELD(INTEGER, process_id), "PID", "the process", .alias = "pid"},
    {"wall", FIELD(SWITCH, wall), .help = "show wall-clock time, running or waiting"},
    {"own_code", FIELD(SWITCH, own_code), .help = "charge system and library code to its callers"},
    {"children", FIELD(SWITCH, children), .help = "include its children; =false leaves them alone"},
    {"seconds", FIELD(NUMBER, seconds), "N", "quit after this long"},
    {"help", FIELD(SWITCH, wants_help), .help = "print this help", .alias = "h"},
    {0},
};

static bool parse_words(char **words, struct top_options *options, GError **error)
{
    for (; *words; words++) {
        if (is_url(*words) && !options->url)
            options->url = *words;
        else if (!is_flag(*words))
            return fail(error,
                        "nprof top takes -p PID or one http:// URL; for a file, use nprof -top");
        else if (!flag_apply(top_flags, "nprof top", &words, options, error))
            return false;
    }
    if (options->url && options->wall)
        return fail(error, "for wall-clock time from a URL, end it with /debug/pprof/wall");
    return options->wants_help || (options->url ? !options->process_id : options->process_id > 0) ||
           fail(error, "give a process or a URL: nprof top -p PID, or nprof top URL");
}

int run_top(char **words, GError **error)
{
    struct top_options options = {.children = true};
    if (!parse_words(words, &options, error))
        return EXIT_USAGE;
    if (options.wants_help) {
        puts("Usage: nprof top -p PID [FLAG...]\n"
             "       nprof top URL\n"
             "\n"
             "Shows a live table of the functions of a running process, or of an endpoint.\n");
        for (const struct flag *flag = top_flags; flag->help; flag++)
            print_flag_help("-", flag);
        return EXIT_SUCCESS;
    }
    timelines_are_skipped = true;
    struct attach_request request = {
        .wants[ATTACH_TIME] = true, .is_wall = options.wall, .follows_forks = options.children};
    g_autoptr(Attachment) attachment =
        options.url ? NULL : attachment_start(options.process_id, &request, error);
    return (options.url || attachment) &&
                   show_top(attachment, options.url, options.seconds, options.own_code, error)
               ? EXIT_SUCCESS
               : EXIT_FAILURE;
}
