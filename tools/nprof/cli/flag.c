#include "cli/flag.h"

#include "profile/diagnostics.h"

#include <math.h>

/* The width of the longest flag with its alias and argument. */
enum {
    HELP_COLUMN = 29
};

static const char *const true_words[] = {"1", "t", "true", "y", "yes", "on", NULL};
static const char *const false_words[] = {"0", "f", "false", "n", "no", "off", NULL};

bool is_flag(const char *word)
{
    return word[0] == '-' && word[1];
}

FlagUse flag_use_parse(const char *word)
{
    const char *name = word + (word[1] == '-' ? 2 : 1);
    const char *end = strchrnul(name, '=');
    return (FlagUse){g_strndup(name, end - name), *end ? end + 1 : NULL};
}

void flag_use_deinit(FlagUse *use)
{
    g_free(use->name);
}

bool flag_use_need_value(FlagUse *use, const char *argument, char ***words, GError **error)
{
    if (!use->value && (*words)[1])
        use->value = *++*words;
    return use->value || fail(error, "-%s needs a value: -%s=%s", use->name, use->name, argument);
}

const struct flag *flag_find(const struct flag *table, const char *name)
{
    for (const struct flag *flag = table; flag->help; flag++)
        if (g_strcmp0(flag->name, name) == 0 || g_strcmp0(flag->alias, name) == 0)
            return flag;
    return NULL;
}

static bool parse_switch(const struct flag *flag, const char *value, bool *result, GError **error)
{
    g_autofree char *word = g_ascii_strdown(value ? value : "true", -1);
    if (!g_strv_contains(true_words, word) && !g_strv_contains(false_words, word))
        return fail(error, "-%s takes true or false, not \"%s\"", flag->name, value);
    *result = g_strv_contains(true_words, word);
    return true;
}

static bool parse_integer(const struct flag *flag, const char *value, int *result, GError **error)
{
    gint64 number;
    if (!g_ascii_string_to_signed(value, 10, G_MININT, G_MAXINT, &number, NULL))
        return fail(error, "-%s takes a whole number, not \"%s\"", flag->name, value);
    *result = (int)number;
    return true;
}

static bool parse_number(const struct flag *flag, const char *value, double *result, GError **error)
{
    char *end;
    double number = g_ascii_strtod(value, &end);
    if (end == value || *end || !isfinite(number) || number < 0)
        return fail(error, "-%s takes a number that is not negative, not \"%s\"", flag->name,
                    value);
    *result = number;
    return true;
}

static bool parse_choice(const struct flag *flag, const char *value, int *result, GError **error)
{
    for (int index = 0; flag->choices[index]; index++) {
        if (g_ascii_strcasecmp(flag->choices[index], value) == 0) {
            *result = index;
            return true;
        }
    }
    g_autofree char *choices = g_strjoinv(", ", (char **)flag->choices);
    return fail(error, "-%s takes one of %s, not \"%s\"", flag->name, choices, value);
}

static bool expand_shorthand(const struct flag *table, const struct flag *flag, const char *value,
                             void *options, GError **error)
{
    bool is_on = false;
    if (!parse_switch(flag, value, &is_on, error))
        return false;
    g_auto(GStrv) settings = g_strsplit(is_on ? flag->meaning : "", " ", -1);
    for (char **setting = settings; *setting; setting++) {
        g_auto(GStrv) parts = g_strsplit(*setting, "=", 2);
        if (!flag_set(table, flag_find(table, parts[0]), parts[1], options, error))
            return false;
    }
    return true;
}

bool flag_set(const struct flag *table, const struct flag *flag, const char *value, void *options,
              GError **error)
{
    void *field = (char *)options + flag->offset;
    switch (flag->kind) {
    case FLAG_SWITCH:
        return parse_switch(flag, value, field, error);
    case FLAG_INTEGER:
        return parse_integer(flag, value, field, error);
    case FLAG_NUMBER:
        return parse_number(flag, value, field, error);
    case FLAG_CHOICE:
        return parse_choice(flag, value, field, error);
    case FLAG_SHORTHAND:
        return expand_shorthand(table, flag, value, options, error);
    case FLAG_TEXT:
        *(const char **)field = g_intern_string(value);
        break;
    case FLAG_LIST:
        if (value && *value)
            g_ptr_array_add(*(GPtrArray **)field, (void *)g_intern_string(value));
        break;
    case FLAG_HEADING:
        break;
    }
    return true;
}

bool flag_apply(const struct flag *table, const char *command, char ***words, void *options,
                GError **error)
{
    g_auto(FlagUse) use = flag_use_parse(**words);
    const struct flag *flag = flag_find(table, use.name);
    if (!flag)
        return fail(error, "unknown flag -%s; see %s -help", use.name, command);
    if (flag->argument && !flag_use_need_value(&use, flag->argument, words, error))
        return false;
    return flag_set(table, flag, use.value, options, error);
}

char *flag_value_text(const struct flag *flag, const void *options)
{
    const void *field = (const char *)options + flag->offset;
    switch (flag->kind) {
    case FLAG_SWITCH:
        return g_strdup(*(const bool *)field ? "true" : "false");
    case FLAG_INTEGER:
        return g_strdup_printf("%d", *(const int *)field);
    case FLAG_NUMBER:
        return g_strdup_printf("%g", *(const double *)field);
    case FLAG_TEXT:
        return g_strdup(*(const char *const *)field);
    case FLAG_CHOICE:
        return g_strdup(flag->choices[*(const int *)field]);
    default:
        return NULL;
    }
}

void print_help_row(const char *prefix, const char *name, const char *alias, const char *argument,
                    const char *help)
{
    g_autoptr(GString) usage = g_string_new(NULL);
    g_string_printf(usage, "  %s%s", prefix, name);
    if (alias)
        g_string_append_printf(usage, ", %s%s", prefix, alias);
    if (argument)
        g_string_append(usage, argument);
    printf("%-*s  %s\n", HELP_COLUMN, usage->str, help);
}

void print_flag_help(const char *prefix, const struct flag *flag)
{
    g_autofree char *argument = flag->argument ? g_strconcat("=", flag->argument, NULL) : NULL;
    if (flag->kind == FLAG_HEADING)
        printf("\n%s:\n", flag->help);
    else
        print_help_row(prefix, flag->name, flag->alias, argument, flag->help);
}
