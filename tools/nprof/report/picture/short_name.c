#include "report/picture/short_name.h"

#include "report/printable.h"

#include <glib.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* In characters. Wider boxes push a graph's columns apart, and it must then be shown smaller. */
enum {
    LINE_WIDTH = 26,
    SCOPE_WIDTH = 34,
    NAME_WIDTH = 2 * LINE_WIDTH,
};

char *elide_text(const char *text, long limit)
{
    g_autofree char *printable = printable_text(text);
    long length = g_utf8_strlen(printable, -1);
    if (length <= limit)
        return g_steal_pointer(&printable);
    g_autofree char *head = g_utf8_substring(printable, 0, limit / 2);
    return g_strconcat(head, "…", g_utf8_offset_to_pointer(printable, length - (limit - 1) / 2),
                       NULL);
}

/* The length of "operator<<" or the like at `text`, whose brackets open nothing; or 0. */
static size_t operator_length(const char *text)
{
    if (!g_str_has_prefix(text, "operator"))
        return 0;
    size_t length = strlen("operator");
    if (g_str_has_prefix(text + length, "()"))
        return length + 2;
    length += strspn(text + length, "<"); /* a later one opens template arguments */
    return length + strspn(text + length, ">=-");
}

/* Replaces template arguments and parameters by "…". Go's "(*Type)" is neither. */
static GString *fold_brackets(const char *name)
{
    GString *folded = g_string_new(NULL);
    size_t depth = 0, start = 0;
    for (const char *next = name; *next; next++) {
        size_t length = MAX(operator_length(next), 1);
        g_string_append_len(folded, next, (gssize)length);
        next += length - 1;
        if (length > 1)
            continue;
        bool follows_name = next > name && !strchr(". :", next[-1]);
        if ((*next == '<' || *next == '(') && (depth || follows_name)) {
            if (depth++ == 0)
                start = folded->len;
        } else if ((*next == '>' || *next == ')') && depth && --depth == 0 &&
                   folded->len > start + 1) {
            g_string_truncate(folded, start);
            g_string_append_printf(folded, "…%c", *next);
        }
    }
    return folded;
}

/* "net/http.(*conn).serve" without "net/". */
static const char *skip_package_path(const char *name)
{
    const char *slash = g_strrstr_len(name, (gssize)strcspn(name, " <(["), "/");
    return slash && !strstr(name, "operator/") && slash[1] ? slash + 1 : name;
}

/* The offset of "+0x" in MODULE+0xSTART, or else of the start of the word nearest the middle. */
static long find_break(const char *name)
{
    const char *offset = strstr(name, "+0x");
    if (offset)
        return offset - name;
    long middle = g_utf8_offset_to_pointer(name, g_utf8_strlen(name, -1) / 2) - name, best = 0;
    for (long at = 1; name[at]; at++) {
        bool starts_word = strchr("._ ", name[at - 1]) ||
                           (g_ascii_islower(name[at - 1]) && g_ascii_isupper(name[at]));
        if (starts_word && labs(at - middle) < labs(best - middle))
            best = at;
    }
    return labs(best - middle) < LINE_WIDTH / 2 ? best : middle;
}

static char *wrap(const char *name)
{
    g_autofree char *elided = elide_text(name, NAME_WIDTH);
    GString *text = g_string_new(elided);
    if (g_utf8_strlen(elided, -1) > LINE_WIDTH)
        g_string_insert_c(text, find_break(elided), '\n');
    return g_string_free(text, false);
}

/* Drops outer namespaces until the rest fits. */
static char *shorten_scope(const char *scope)
{
    const char *inner;
    for (long length = g_utf8_strlen(scope, -1);
         length > SCOPE_WIDTH && (inner = strstr(scope, "::")); scope = inner + 2)
        length -= g_utf8_strlen(scope, inner + 2 - scope);
    return elide_text(scope, SCOPE_WIDTH);
}

static bool is_inside_brackets(const char *rest)
{
    rest += operator_length(rest);
    return strcspn(rest, ">)") < strcspn(rest, "<(");
}

static char *remove_all(const char *text, const char *noise)
{
    g_auto(GStrv) parts = g_strsplit(text, noise, -1);
    return g_strjoinv("", parts);
}

struct short_name short_name_of(const char *full_name)
{
    g_autofree char *printable = printable_text(full_name);
    g_autofree char *plain = remove_all(printable, "[abi:cxx11]");
    g_autofree char *named = remove_all(plain, "(anonymous namespace)::");
    bool is_long = g_utf8_strlen(named, -1) > LINE_WIDTH;
    g_autoptr(GString) name =
        is_long ? fold_brackets(skip_package_path(named)) : g_string_new(named);

    /* A short name is not folded, so its last "::" may be inside brackets. */
    char *separator = g_strrstr(name->str, "::");
    if (!separator || !separator[2] || is_inside_brackets(separator + 2))
        return (struct short_name){g_strdup(""), wrap(name->str)};
    *separator = '\0';
    return (struct short_name){shorten_scope(name->str), wrap(separator + 2)};
}

void short_name_deinit(struct short_name *name)
{
    g_free(name->scope);
    g_free(name->name);
}
