#include "cli/record_command.h"

#include "cli/finish_recording.h"
#include "cli/flag.h"
#include "cli/running/commands.h"
#include "compare/runs.h"
#include "format/pattern.h"
#include "load/separate_runs.h"
#include "profile/diagnostics.h"
#include "record/child.h"
#include "record/record.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <stdlib.h>
#include <unistd.h>

/* The library's range. */
enum {
    MIN_FREQUENCY = 1,
    MAX_FREQUENCY = 10000,
};

enum {
    MAX_KEPT_SIZE = 256 << 20
};

#define FIELD(kind_, field) .kind = FLAG_##kind_, .offset = offsetof(struct record_options, field)

static const struct flag record_flags[] = {
    {"o", FIELD(TEXT, output), "FILE",
     "where to write (nprof.out); *.html, *.svg or *.pb.gz for that report", .alias = "output"},
    {"F", FIELD(TEXT, frequency), "HZ", "samples a second, from 1 to 10000 (100)",
     .alias = "frequency"},
    {"wall", FIELD(SWITCH, wall), .help = "sample wall-clock time, running or waiting",
     .alias = "realtime"},
    {"threads", FIELD(TEXT, threads), "REGEX", "record only threads with a matching name",
     .alias = "thread"},
    {"heap", FIELD(SWITCH, heap), .help = "record allocations instead of time"},
    {"cpu", FIELD(SWITCH, cpu), .help = "with -heap, record CPU time as well"},
    {"g", FIELD(SWITCH, ignored), .help = "ignored: whole stacks are always recorded"},
    {"repeat", FIELD(INTEGER, repeat), "N",
     "run it N times, into FILE.1 to FILE.N, for nprof compare"},
    {"p", FIELD(INTEGER, process_id), "PID", "attach to a running process", .alias = "pid"},
    {"seconds", FIELD(NUMBER, seconds), "N", "with -p, stop after this long"},
    {"children", FIELD(SWITCH, children), .help = "with -p, =false leaves its children alone"},
    {"help", FIELD(SWITCH, wants_help), .help = "print this help", .alias = "h"},
    {0},
};

static void print_help(void)
{
    puts("Usage: nprof record [-o FILE] [FLAG...] -- COMMAND...\n"
         "       nprof record -p PID [-seconds=N] [-o FILE] [FLAG...]\n"
         "\n"
         "Runs the command, and profiles it with all its child processes.\n");
    for (const struct flag *flag = record_flags; flag->help; flag++)
        print_flag_help("-", flag);
}

/* Returns the command, which may be empty. */
static char **parse_words(char **words, struct record_options *options, GError **error)
{
    for (; *words && is_flag(*words); words++) {
        if (g_str_equal(*words, "--"))
            return words + 1;
        /* As perf takes them. */
        if (g_str_has_prefix(*words, "-F") && g_ascii_isdigit((*words)[2]))
            options->frequency = *words + 2;
        else if (g_str_has_prefix(*words, "--call-graph"))
            words += !strchr(*words, '=') && words[1];
        else if (!flag_apply(record_flags, "nprof record", &words, options, error))
            return NULL;
    }
    return words;
}

/* The library's expressions are POSIX's extended ones, not the tool's. */
static bool check_threads(const char *expression, GError **error)
{
    const char *flaw = pattern_check(expression);
    return !flaw || fail(error, "bad regular expression for -threads: %s: %s", expression, flaw);
}

static bool check_output(const char *path, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    if (!*path || g_file_test(path, G_FILE_TEST_IS_DIR))
        return fail(error, "-o needs the name of a file, not the folder \"%s\"", path);
    if (g_str_equal(path, "-"))
        return fail(error, "-o needs the name of a file, since the command keeps stdout");
    if (access(g_file_test(path, G_FILE_TEST_EXISTS) ? path : folder, W_OK) != 0)
        return fail(error, "cannot write %s: %s", path, g_strerror(errno));
    return true;
}

/* A mistake is cheaper to learn of now than after a long run. */
static bool check_options(const struct record_options *options, char **command, GError **error)
{
    if (!*command && options->process_id <= 0)
        return fail(error, "no command was given: nprof record [FLAG...] -- COMMAND..., or -p PID");
    if (*command && options->process_id)
        return fail(error, "give a command or -p PID, not both; -seconds=N ends the recording");
    if (options->process_id && options->repeat)
        return fail(error, "-repeat runs a command again, and cannot go with -p PID");
    if (*command && (options->seconds > 0 || !options->children))
        return fail(error, "-seconds and -children are for -p PID; a command is recorded whole");
    if (options->frequency &&
        !g_ascii_string_to_signed(options->frequency, 10, MIN_FREQUENCY, MAX_FREQUENCY, NULL, NULL))
        return fail(error, "-frequency takes a whole number from %d to %d, not \"%s\"",
                    MIN_FREQUENCY, MAX_FREQUENCY, options->frequency);
    if (options->repeat < 0 || options->repeat > MAX_RUNS)
        return fail(error, "-repeat takes a number from 1 to %d", MAX_RUNS);
    if (options->cpu && options->wall)
        return fail(error, "-cpu and -wall are two clocks; give one");
    return (!options->threads || check_threads(options->threads, error)) &&
           check_output(options->output, error);
}

/* The library writes over the file at once, before a wrapper looks for its command. */
static GBytes *read_earlier_file(const char *path)
{
    GStatBuf status;
    char *bytes;
    size_t size;
    bool fits =
        g_stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size <= MAX_KEPT_SIZE;
    return fits && g_file_get_contents(path, &bytes, &size, NULL) ? g_bytes_new_take(bytes, size)
                                                                  : NULL;
}

/* `series` is the name of the series that this run begins, or NULL. */
static int record(char **command, const struct record_options *options, const char *series,
                  GError **error)
{
    g_autofree char *path = raw_path_for(options->output);
    g_autoptr(GBytes) earlier = read_earlier_file(path);
    bool has_earlier = g_file_test(options->output, G_FILE_TEST_IS_REGULAR);
    bool can_undo = has_earlier && (earlier || !g_str_equal(path, options->output));
    uint32_t run_id = g_random_int() ?: 1;
    int status;
    if (!record_program(command, options, path, run_id, &status, error))
        return end_like_child(status);
    if (can_undo && has_failed_to_start(status) && undo_recording(path, run_id, earlier)) {
        warn_user("the command did not start, so %s is left as it was", options->output);
        return end_like_child(status);
    }
    if (series && !has_failed_to_start(status))
        remove_repeats_from(series, 2);
    g_autoptr(GError) failure = NULL;
    if (!finish_recording(options->output, (struct finishing){.run_id = run_id}, &failure))
        warn_user("%s", failure->message);
    return end_like_child(status) ?: failure != NULL;
}

static int record_repeatedly(char **command, const struct record_options *options, GError **error)
{
    struct record_options each = *options;
    for (int number = 1; number <= options->repeat; number++) {
        g_autofree char *output = repeat_path(options->output, number);
        each.output = output;
        int status = record(command, &each, number == 1 ? options->output : NULL, error);
        if (status != EXIT_SUCCESS)
            return status;
    }
    warn_user("to compare these runs with others: nprof compare BASE -- %s", options->output);
    return EXIT_SUCCESS;
}

int run_record(char **words, GError **error)
{
    struct record_options options = {.output = DEFAULT_OUTPUT, .children = true};
    char **command = parse_words(words, &options, error);
    if (command && options.wants_help) {
        print_help();
        return EXIT_SUCCESS;
    }
    if (!command || !check_options(&options, command, error))
        return EXIT_USAGE;
    if (options.process_id)
        return record_process(&options, error);
    return options.repeat ? record_repeatedly(command, &options, error)
                          : record(command, &options, NULL, error);
}
