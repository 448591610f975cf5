#include "cli/prompt.h"

#include <editline/readline.h>
#include <locale.h>
#include <signal.h>
#include <stdbool.h>

enum {
    HISTORY_LINES = 1000
};

/* libedit's callbacks take no context. */
static const GPtrArray *command_words, *name_words, *candidates;
static char *history_path;
static volatile sig_atomic_t was_interrupted;

static char *next_candidate(const char *prefix, int is_continuing)
{
    static size_t next;
    if (!is_continuing)
        next = 0;
    while (next < candidates->len) {
        const char *word = candidates->pdata[next++];
        if (g_str_has_prefix(word, prefix))
            return strdup(word);
    }
    return NULL;
}

static char **complete(const char *prefix, int start, int end G_GNUC_UNUSED)
{
    /* With no matches from us, libedit completes the name of a file. */
    rl_attempted_completion_over = !memchr(rl_line_buffer, '>', start);
    if (!rl_attempted_completion_over)
        return NULL;
    bool is_first_word = strspn(rl_line_buffer, " \t") >= (size_t)start;
    bool asks_for_help = g_str_has_prefix(rl_line_buffer, "help ");
    candidates = is_first_word || asks_for_help ? command_words : name_words;
    char **matches = rl_completion_matches(prefix, next_candidate);
    rl_completion_append_character = matches && g_str_has_suffix(matches[0], "=") ? '\0' : ' ';
    return matches;
}

void prompt_open(const GPtrArray *commands, const GPtrArray *names)
{
    command_words = commands;
    name_words = names;
    setlocale(LC_CTYPE, "");
    rl_readline_name = "nprof";
    rl_basic_word_break_characters = " \t=|>";
    rl_attempted_completion_function = complete;

    g_autofree char *folder = g_build_filename(g_get_user_state_dir(), "nprof", NULL);
    g_mkdir_with_parents(folder, 0700);
    history_path = g_build_filename(folder, "history", NULL);
    using_history();
    stifle_history(HISTORY_LINES);
    read_history(history_path);
}

void prompt_close(void)
{
    g_clear_pointer(&history_path, g_free);
}

static void note_interrupt(int number G_GNUC_UNUSED)
{
    was_interrupted = true;
}

char *prompt_read(void)
{
    struct sigaction during = {.sa_handler = note_interrupt}, before;
    was_interrupted = false;
    sigaction(SIGINT, &during, &before);
    char *line = readline("(nprof) ");
    sigaction(SIGINT, &before, NULL);

    if (!line) {
        putchar('\n');
        return was_interrupted ? g_strdup("") : NULL;
    }
    if (*g_strstrip(line)) {
        add_history(line);
        write_history(history_path);
    }
    return line;
}
