#include "record/record.h"

#include "format/command_line.h"
#include "format/run_path.h"
#include "profile/diagnostics.h"
#include "record/child.h"
#include "record/preload.h"
#include "record/unprofiled.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

static char *mark_path(const char *path, struct run_mark mark)
{
    /* The command may change its folder before it starts other programs. */
    g_autofree char *folder = g_get_current_dir();
    g_autofree char *whole =
        g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(folder, path, NULL);
    char *marked = g_malloc(strlen(whole) + 1 + RUN_PATH_GROWTH);
    run_path_mark(marked, whole, mark);
    return marked;
}

static GStrv child_environment(const struct record_options *options, const char *path,
                               const char *preload)
{
    /* The library tells AddressSanitizer this too, unless the program has defaults of its own. */
    g_autofree char *sanitizer =
        g_strjoin(":", "verify_asan_link_order=0", g_getenv("ASAN_OPTIONS"), NULL);
    const struct {
        const char *name, *value;
    } settings[] = {
        {"LD_PRELOAD", preload},
        {"ASAN_OPTIONS", sanitizer},
        {"CPUPROFILE", wants_time(options) ? path : NULL},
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

static void warn_of_obstacle(char **command, const char *reason)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    for (char **word = command; *word; word++)
        g_ptr_array_add(words, g_regex_match_simple("^[\\w/.,:=+-]+\\z", *word, G_REGEX_RAW, 0)
                                   ? g_strdup(*word)
                                   : g_shell_quote(*word));
    char line[PATH_MAX];
    command_line_mask(line, sizeof line, (const char **)words->pdata, words->len, ' ');
    warn_user(
        "%s %s, so the library cannot be preloaded into it, and it runs unprofiled; record it "
        "with `perf record -o perf.data --call-graph dwarf -- %s`, and give nprof the perf.data",
        command[0], reason, line);
}

static bool is_meant_to_be_whole(GStrv environment)
{
    const char *threads = g_environ_getenv(environment, "NPROF_THREADS");
    return !(threads && *threads) && !g_environ_getenv(environment, "CPUPROFILESIGNAL");
}

bool record_program(char **command, const struct record_options *options, const char *path,
                    uint32_t run_id, int *status, GError **error)
{
    *status = W_EXITCODE(EXIT_FAILURE, 0);
    g_autofree char *preload = preload_setting(error);
    if (!preload)
        return false;

    g_autofree char *program = g_find_program_in_path(command[0]);
    struct preload_obstacle obstacle = preload_obstacle_of(program ?: "");
    if (obstacle.reason)
        warn_of_obstacle(command, obstacle.reason);
    /* The children of a command that is not profiled would each take itself for the first. */
    g_autofree char *marked =
        mark_path(path, (struct run_mark){run_id, .has_begun = obstacle.reason != NULL});
    g_auto(GStrv) environment =
        child_environment(options, marked, obstacle.would_fail ? NULL : preload);
    struct rusage usage;
    if (!run_child(command, environment, status, &usage, error))
        return false;
    if (is_meant_to_be_whole(environment))
        add_unprofiled_time(path, run_id, &usage);
    return true;
}
