#include "cli/record.h"

#include "base/pattern.h"
#include "cli/child.h"
#include "cli/flag.h"
#include "cli/preload.h"
#include "cli/record_summary.h"
#include "cli/recorded_files.h"
#include "profile/diagnostics.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* The library's range. */
enum {
    MIN_FREQUENCY = 1,
    MAX_FREQUENCY = 10000,
};

struct record_options {
    const char *output;
    const char *frequency, *threads; /* NULL leaves the environment's */
    bool wall, heap, cpu;
    bool wants_help;
};

#define FIELD(kind_, field) .kind = FLAG_##kind_, .offset = offsetof(struct record_options, field)

static const struct flag record_flags[] = {
    {"o", FIELD(TEXT, output), "FILE", "where to write (nprof.out); the prefix of heap dumps",
     .alias = "output"},
    {"F", FIELD(TEXT, frequency), "HZ", "samples a second, from 1 to 10000 (100)",
     .alias = "frequency"},
    {"wall", FIELD(SWITCH, wall), .help = "sample wall-clock time, running or waiting",
     .alias = "realtime"},
    {"threads", FIELD(TEXT, threads), "REGEX", "record only threads with a matching name",
     .alias = "thread"},
    {"heap", FIELD(SWITCH, heap), .help = "record allocations instead of time"},
    {"cpu", FIELD(SWITCH, cpu), .help = "with -heap, record CPU time as well"},
    {"help", FIELD(SWITCH, wants_help), .help = "print this help", .alias = "h"},
    {0},
};

static void print_help(void)
{
    puts("Usage: nprof record [-o FILE] [FLAG...] -- COMMAND...\n"
         "\n"
         "Runs the command and profiles it. Child processes write FILE_<pid>.\n");
    for (const struct flag *flag = record_flags; flag->help; flag++)
        print_flag_help("-", flag);
}

/* Returns the command, which may be empty. */
static char **parse_words(char **words, struct record_options *options, GError **error)
{
    for (; *words && is_flag(*words); words++) {
        if (g_str_equal(*words, "--"))
            return words + 1;
        if (!flag_apply(record_flags, "nprof record", &words, options, error))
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
    if (!*command)
        return fail(error, "no command was given: nprof record [FLAG...] -- COMMAND...");
    if (options->frequency &&
        !g_ascii_string_to_signed(options->frequency, 10, MIN_FREQUENCY, MAX_FREQUENCY, NULL, NULL))
        return fail(error, "-frequency takes a whole number from %d to %d, not \"%s\"",
                    MIN_FREQUENCY, MAX_FREQUENCY, options->frequency);
    if (options->cpu && options->wall)
        return fail(error, "-cpu and -wall are two clocks; give one");
    return (!options->threads || check_threads(options->threads, error)) &&
           check_output(options->output, error);
}

static GStrv child_environment(const struct record_options *options, const char *preload)
{
    /* The command may change its folder before it starts other programs. */
    g_autofree char *folder = g_get_current_dir();
    g_autofree char *path = g_path_is_absolute(options->output)
                                ? g_strdup(options->output)
                                : g_build_filename(folder, options->output, NULL);
    bool records_time = !options->heap || options->cpu || options->wall || options->frequency;
    const struct {
        const char *name, *value;
    } settings[] = {
        {"LD_PRELOAD", preload},
        {"CPUPROFILE", records_time ? path : NULL},
        {"CPUPROFILE_FREQUENCY", options->frequency},
        {"CPUPROFILE_REALTIME", options->wall  ? "1"
                                : options->cpu ? "0"
                                               : NULL},
        {"NPROF_THREADS", options->threads},
        {"HEAPPROFILE", options->heap ? path : NULL},
    };
    GStrv environment = g_get_environ();
    for (size_t index = 0; index < G_N_ELEMENTS(settings); index++)
        if (settings[index].value)
            environment =
                g_environ_setenv(environment, settings[index].name, settings[index].value, true);
    return environment;
}

static void warn_of_obstacle(const char *name)
{
    g_autofree char *program = g_find_program_in_path(name);
    const char *obstacle = program ? preload_obstacle(program) : NULL;
    if (obstacle)
        warn_user("%s %s, so the library cannot be preloaded into it; it runs unprofiled unless it "
                  "is linked dynamically, with -lnprof",
                  name, obstacle);
}

int run_record(char **words, GError **error)
{
    struct record_options options = {.output = "nprof.out"};
    char **command = parse_words(words, &options, error);
    if (command && options.wants_help) {
        print_help();
        return EXIT_SUCCESS;
    }
    if (!command || !check_options(&options, command, error))
        return EXIT_USAGE;
    g_autofree char *preload = preload_setting(error);
    if (!preload)
        return EXIT_FAILURE;

    warn_of_obstacle(command[0]);
    g_auto(GStrv) environment = child_environment(&options, preload);
    g_autoptr(GHashTable) snapshot = snapshot_recorded_files(options.output);
    int status = 0;
    if (run_child(command, environment, &status, error))
        summarize_recording(options.output, snapshot);
    return end_like_child(status);
}
