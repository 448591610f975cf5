#include "cli/habits.h"

#include "cli/flag.h"
#include "load/fetch/fetch.h"
#include "load/recorded_files.h"
#include "profile/diagnostics.h"
#include "record/record.h"
#include "report/report.h"

#include <string.h>

static const struct {
    const char *command, *advice;
} perf_commands[] = {
    {"annotate", "nprof -list=FUNCTION, or -disasm=FUNCTION"},
    {"script", "nprof -traces, or -collapsed"},
    {"diff", "nprof -top -diff_base=BEFORE AFTER"},
    {"stat", "nprof record -- COMMAND, then nprof -processes"},
    {"run", "nprof record -- COMMAND"},
};

static bool is_command(const char *word, const char *command)
{
    return g_strcmp0(word, command) == 0 && !g_file_test(word, G_FILE_TEST_EXISTS);
}

static bool names_report(const char *word)
{
    if (!is_flag(word))
        return false;
    g_auto(FlagUse) use = flag_use_parse(word);
    return report_find(use.name) != NULL;
}

static void translate_report(char **words)
{
    bool has_report = false;
    for (char **word = words + 1; *word; word++)
        has_report |= names_report(*word);
    char **kept = words;
    if (!has_report)
        *kept++ = "-top";
    for (char **word = words + 1; *word; word++) {
        if (g_str_has_prefix(*word, "--input="))
            *kept++ = strchr(*word, '=') + 1;
        else if (!g_strv_contains((const char *[]){"-i", "--input", "--stdio", NULL}, *word))
            *kept++ = *word;
    }
    *kept = NULL;
}

void translate_habits(char **words)
{
    if (is_command(*words, "report")) {
        translate_report(words);
    } else if (is_command(*words, "version")) {
        words[0] = "-version";
    } else if (is_command(*words, "help")) {
        if (words[1]) {
            words[0] = words[1];
            words++;
        }
        words[0] = "-help";
    }
}

void assume_default_profile(struct options *options)
{
    GPtrArray *files = options->sources.files;
    /* `nprof -top ./server` names the BINARY, but `nprof ./server` is meant to run it. */
    bool has_only_binary = options->report && files->len == 1 && is_binary(files->pdata[0]);
    bool has_swallowed_file =
        options->report_argument && read_origin(options->report_argument).kind != ORIGIN_NONE;
    if ((files->len && !has_only_binary) || has_swallowed_file)
        return;
    g_autoptr(FileIndex) index = file_index_new();
    if (g_file_test(DEFAULT_OUTPUT, G_FILE_TEST_EXISTS) ||
        file_index_list(index, DEFAULT_OUTPUT)->len)
        g_ptr_array_add(files, DEFAULT_OUTPUT);
}

/* Whether the words are more like a command line than like a BINARY and its profiles. */
static bool is_command_line(char **words)
{
    g_autofree char *program = is_flag(*words) ? NULL : g_find_program_in_path(*words);
    for (; program && *words; words++)
        if (names_report(*words) || is_url(*words) || read_origin(*words).kind != ORIGIN_NONE)
            return false;
    return program != NULL;
}

void add_advice(char **words, GError **error)
{
    if (!*words)
        return;
    g_autoptr(GError) cause = g_steal_pointer(error);
    for (size_t index = 0; index < G_N_ELEMENTS(perf_commands); index++) {
        if (is_command(*words, perf_commands[index].command)) {
            fail(error, "there is no command %s; type %s", *words, perf_commands[index].advice);
            return;
        }
    }
    if (is_command_line(words))
        fail(error, "%s; to run and profile a program, type: nprof record -- %s%s", cause->message,
             words[0], words[1] ? " ARGUMENT..." : "");
    else
        *error = g_steal_pointer(&cause);
}
