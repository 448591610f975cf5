/* Parses a command line by a table of flags, as Go programs do: one dash or two, "=VALUE" or a
 * separate value, and no abbreviations. The same table gives -help and the shell's settings. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

/* The exit code for a wrong command line, as in Go's programs. */
enum {
    EXIT_USAGE = 2
};

enum flag_kind {
    FLAG_SWITCH,    /* bool */
    FLAG_INTEGER,   /* int */
    FLAG_NUMBER,    /* double, not negative */
    FLAG_TEXT,      /* const char *, which lives as long as the program */
    FLAG_LIST,      /* GPtrArray * of such texts; each use adds one */
    FLAG_CHOICE,    /* an enum, in the order of `choices` */
    FLAG_SHORTHAND, /* a switch that stands for the settings in `meaning` */
    FLAG_HEADING,   /* no flag: `help` is the title of the rows that follow */
};

/* A table ends with a row that has no help. */
struct flag {
    const char *name;
    size_t offset;        /* of its field in the options */
    const char *argument; /* "REGEX" in -focus=REGEX; NULL if it takes no separate value */
    const char *help;
    const char *alias;          /* or NULL */
    const char *const *choices; /* ended by NULL */
    const char *meaning;        /* "sample_index=delay mean=true" */
    enum flag_kind kind;
    bool is_for_loading; /* has done its work before the shell starts */
};

/* One word that begins with a dash, taken apart. */
typedef struct flag_use {
    char *name;
    const char *value; /* what follows "=", or NULL */
} FlagUse;

bool is_flag(const char *word);
FlagUse flag_use_parse(const char *word);
void flag_use_deinit(FlagUse *use);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FlagUse, flag_use_deinit)

/* If the use has no value, takes the word after `**words` for it and steps on to that. */
bool flag_use_need_value(FlagUse *use, const char *argument, char ***words, GError **error);

/* The row with this name or alias, or NULL. */
const struct flag *flag_find(const struct flag *table, const char *name);

/* `value` may be NULL for a flag that takes no argument. */
bool flag_set(const struct flag *table, const struct flag *flag, const char *value, void *options,
              GError **error);

/* Sets the flag at `**words`, stepping over a separate value. `command` is for the message about an
 * unknown flag. */
bool flag_apply(const struct flag *table, const char *command, char ***words, void *options,
                GError **error);

/* The flag's value as the user would type it, or NULL if it has none of its own. */
char *flag_value_text(const struct flag *flag, const void *options);

/* Prints one row of help. `prefix` is "-" for the command line. `alias` and `argument` may be NULL.
 */
void print_help_row(const char *prefix, const char *name, const char *alias, const char *argument,
                    const char *help);
void print_flag_help(const char *prefix, const struct flag *flag);
