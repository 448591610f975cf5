#include "report/picture/dot_text.h"

/* Graphviz refuses a quoted string of over 16 KB, but joins pieces with "+". */
enum {
    PIECE_CHARACTERS = 2000
};

void dot_append_tooltip(GString *dot, const char *text)
{
    g_string_append_c(dot, '"');
    for (size_t count = 1; *text; text = g_utf8_next_char(text), count++) {
        if (count % PIECE_CHARACTERS == 0)
            g_string_append(dot, "\" + \"");
        if (*text == '\\') /* expanded twice: once for \n, and once for \N */
            g_string_append(dot, "\\\\\\\\");
        else if (*text == '"')
            g_string_append(dot, "\\\"");
        else if (*text == '\n')
            g_string_append(dot, "\\n");
        else if (*text == '&')
            g_string_append(dot, "&amp;");
        else
            g_string_append_unichar(dot, g_utf8_get_char(text));
    }
    g_string_append_c(dot, '"');
}

void dot_append_label_text(GString *dot, const char *text)
{
    g_autofree char *markup = g_markup_escape_text(text, -1);
    g_autoptr(GString) escaped = g_string_new(markup);
    g_string_replace(escaped, "\\", "\\\\", 0);
    /* Graphviz hands its XML parser each run of text apart, and a lone "]" gets lost. */
    g_string_replace(escaped, "]", "&#93;", 0);
    g_string_append(dot, escaped->str);
}
