#include "cli/shell.h"

#include "cli/generate.h"
#include "cli/prompt.h"
#include "profile/diagnostics.h"
#include "report/printable.h"
#include "transform/samples.h"

/* As in Go pprof, so that `top` fits on the screen. */
enum {
    SHELL_TOP_ROWS = 10
};

struct shell {
    const Profile *profile;
    struct options options;
    bool is_finished;
};

static bool run_help(struct shell *shell, const char *topic, GError **error);

static bool run_options(struct shell *shell, const char *argument G_GNUC_UNUSED,
                        GError **error G_GNUC_UNUSED)
{
    for (const struct flag *flag = option_flags; flag->help; flag++) {
        g_autofree char *value = flag_value_text(flag, &shell->options);
        if (value && !flag->is_for_loading)
            printf("  %-22s = %s\n", flag->name, *value ? value : "\"\"");
    }
    return true;
}

static bool run_clear(struct shell *shell, const char *argument G_GNUC_UNUSED,
                      GError **error G_GNUC_UNUSED)
{
    for (enum filter filter = 0; filter < FILTER_COUNT; filter++)
        shell->options.filters.expressions[filter] = "";
    return true;
}

static bool run_quit(struct shell *shell, const char *argument G_GNUC_UNUSED,
                     GError **error G_GNUC_UNUSED)
{
    shell->is_finished = true;
    return true;
}

static const struct command {
    const char *name, *alias, *argument, *help;
    bool (*run)(struct shell *shell, const char *argument, GError **error);
} commands[] = {
    {"help", NULL, " [NAME]", "describe everything, or one command or setting", run_help},
    {"options", "o", NULL, "list the settings", run_options},
    {":", NULL, NULL, "clear all filters", run_clear},
    {"quit", "q", NULL, "leave", run_quit},
    {"exit", NULL, NULL, "leave", run_quit},
    {0},
};

static const struct command *find_command(const char *name)
{
    for (const struct command *command = commands; command->name; command++)
        if (g_str_equal(command->name, name) || g_strcmp0(command->alias, name) == 0)
            return command;
    return NULL;
}

static bool run_help(struct shell *shell G_GNUC_UNUSED, const char *topic, GError **error)
{
    if (!topic)
        puts("A report takes [N] [FOCUS...] [-IGNORE...] [-cum] [>FILE], as in: top 20 -cum parse\n"
             "A setting lasts until it is changed: focus=parse\n\nCommands:");
    const struct command *wanted = topic ? find_command(topic) : NULL;
    for (const struct command *command = commands; command->name; command++)
        if (!topic || command == wanted)
            print_help_row("", command->name, command->alias, command->argument, command->help);
    return wanted || print_options_help(true, topic) ||
           fail(error, "there is no command or setting \"%s\"", topic);
}

/* Changes nothing if the value is wrong. */
static bool change_setting(struct shell *shell, const struct flag *flag, const char *value,
                           GError **error)
{
    if (flag->is_for_loading)
        return fail(error, "-%s works only on the command line", flag->name);
    if (flag->argument && !value)
        return fail(error, "%s needs a value: %s=%s", flag->name, flag->name, flag->argument);
    struct options changed = shell->options;
    size_t index;
    if (!flag_set(option_flags, flag, value, &changed, error) || !options_check(&changed, error) ||
        !find_sample_index(shell->profile, changed.sample_index, &index, error))
        return false;
    shell->options = changed;
    return true;
}

/* Takes TYPE, total_TYPE and mean_TYPE for any sample type of the profile. */
static bool select_sample_type(struct shell *shell, const char *word)
{
    bool is_mean = g_str_has_prefix(word, "mean_"), is_total = g_str_has_prefix(word, "total_");
    const char *type = is_mean || is_total ? strchr(word, '_') + 1 : word;
    size_t index;
    if (!g_ascii_isalpha(*type) || !find_sample_index(shell->profile, type, &index, NULL))
        return false;
    shell->options.sample_index = g_intern_string(type);
    if (is_mean || is_total)
        shell->options.shape.mean = is_mean;
    return true;
}

static void add_alternative(GString *expression, const char *alternative)
{
    g_string_append_printf(expression, "%s%s", expression->len ? "|" : "", alternative);
}

static bool parse_row_count(const char *word, struct options *options)
{
    guint64 count;
    if (!g_ascii_string_to_unsigned(word, 10, 0, G_MAXINT, &count, NULL))
        return false;
    options->shape.node_count = (int)count;
    return true;
}

static bool parse_report_words(char **words, struct options *options, GError **error)
{
    const struct report *report = options->report;
    if (report->argument && !*words)
        return fail(error, "%s needs an argument: %s %s", report->name, report->name,
                    report->argument);
    if (report->argument)
        options->report_argument = *words++;

    g_autoptr(GString) focus = g_string_new(NULL);
    g_autoptr(GString) ignore = g_string_new(NULL);
    for (; *words; words++) {
        if (g_str_equal(*words, "-cum") || g_str_equal(*words, "--cum"))
            options->sort = SORT_CUMULATIVE;
        else if (is_flag(*words))
            add_alternative(ignore, *words + 1);
        else if (!parse_row_count(*words, options))
            add_alternative(focus, *words);
    }
    const char **filters = options->filters.expressions;
    bool is_by_label = report == report_find("tags");
    if (focus->len)
        filters[is_by_label ? FILTER_TAG_FOCUS : FILTER_FOCUS] = g_intern_string(focus->str);
    if (ignore->len)
        filters[is_by_label ? FILTER_TAG_IGNORE : FILTER_IGNORE] = g_intern_string(ignore->str);
    if (options->shape.node_count < 0 && report == report_find("top"))
        options->shape.node_count = SHELL_TOP_ROWS;
    return true;
}

/* Takes "top20" for "top 20". */
static bool parse_report_name(const char *word, struct options *options, GError **error)
{
    size_t length = strcspn(word, "0123456789");
    g_autofree char *name = g_strndup(word, length);
    options->report = report_find(name);
    if (options->report && (!word[length] || parse_row_count(word + length, options)))
        return true;
    const struct flag *flag = flag_find(option_flags, word);
    if (flag)
        return fail(error, "%s is a setting: type %s=%s", word, word,
                    flag->argument ? flag->argument : "true");
    return fail(error, "unknown command \"%s\"; type help", word);
}

static bool run_report(const struct shell *shell, char **words, const char *file, GError **error)
{
    struct options options = shell->options;
    if (file && !*file)
        return fail(error, "the name of a file must follow >");
    if (file)
        options.output = file;
    if (!parse_report_name(words[0], &options, error) ||
        !parse_report_words(words + 1, &options, error) || !options_check(&options, error))
        return false;
    g_autoptr(Profile) copy = profile_copy(shell->profile);
    return generate_report(copy, &options, true, error);
}

/* Cuts ">FILE" off the line. It must begin a word, since C++ names have ">" too. */
static const char *take_output_file(char *line)
{
    char *mark = strstr(line, " >");
    if (!mark)
        return NULL;
    *mark = '\0';
    return g_strstrip(mark + strlen(" >"));
}

static bool execute(struct shell *shell, const char *text, GError **error)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    char *line = g_strstrip(g_strdelimit(valid, "\t", ' '));
    if (!*line || *line == '#')
        return true;

    g_auto(GStrv) sides = g_strsplit(line, "=", 2);
    const struct flag *flag = flag_find(option_flags, g_strstrip(sides[0]));
    if (flag && !find_command(line) && (sides[1] || !select_sample_type(shell, line)))
        return change_setting(shell, flag, sides[1] ? g_strstrip(sides[1]) : NULL, error);
    if (select_sample_type(shell, line))
        return true;

    const char *file = take_output_file(line);
    g_auto(GStrv) words = g_regex_split_simple(" +", g_strchomp(line), 0, 0);
    const struct command *command = find_command(words[0]);
    return command ? command->run(shell, words[1], error) : run_report(shell, words, file, error);
}

static bool execute_and_tell(struct shell *shell, const char *line)
{
    g_autoptr(GError) error = NULL;
    bool succeeded = execute(shell, line, &error);
    fflush(stdout);
    if (!succeeded)
        warn_user("%s", error->message);
    return succeeded;
}

static struct shell shell_new(const Profile *profile, const struct options *options)
{
    struct shell shell = {.profile = profile, .options = *options};
    shell.options.shape.compact_labels = true;
    return shell;
}

static GPtrArray *list_command_words(void)
{
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    for (const struct command *command = commands; command->name; command++)
        g_ptr_array_add(words, g_strdup(command->name));
    for (const struct report_group *group = report_groups; group->title; group++)
        for (const struct report *report = group->reports; report->name; report++)
            g_ptr_array_add(words, g_strdup(report->name));
    for (const struct flag *flag = option_flags; flag->help; flag++)
        if (flag->name && !flag->is_for_loading)
            g_ptr_array_add(words, g_strconcat(flag->name, flag->argument ? "=" : "", NULL));
    return words;
}

static GPtrArray *list_names(const Profile *profile)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (size_t index = 0; index < profile->functions->len; index++) {
        const struct function *function = profile->functions->pdata[index];
        if (g_hash_table_add(seen, (void *)function->name))
            g_ptr_array_add(names, printable_text(function->name));
    }
    for (size_t index = 0; index < profile->sample_types->len; index++)
        g_ptr_array_add(
            names,
            printable_text(g_array_index(profile->sample_types, struct value_type, index).type));
    return names;
}

bool run_shell(Profile *profile, const struct options *options, GError **error)
{
    if (!print_profile_header(profile, options, error))
        return false;
    puts("Type \"top\" to begin, \"help\" for the commands and \"o\" for the settings.");

    struct shell shell = shell_new(profile, options);
    g_autoptr(GPtrArray) command_words = list_command_words();
    g_autoptr(GPtrArray) names = list_names(profile);
    prompt_open(command_words, names);
    while (!shell.is_finished) {
        g_autofree char *line = prompt_read();
        if (!line)
            break;
        execute_and_tell(&shell, line);
    }
    prompt_close();
    return true;
}

bool run_script(const Profile *profile, const struct options *options, bool *was_empty)
{
    struct shell shell = shell_new(profile, options);
    g_autofree char *line = NULL;
    size_t capacity = 0;
    bool all_succeeded = true;
    *was_empty = true;
    while (!shell.is_finished && getline(&line, &capacity, stdin) > 0) {
        *was_empty &= !*g_strstrip(line);
        all_succeeded &= execute_and_tell(&shell, line);
    }
    return all_succeeded;
}
