#include "report/printable.h"

#include <glib.h>

enum {
    REPLACEMENT_CHARACTER = 0xfffd
};

char *printable_text(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *result = g_string_new(NULL);
    for (const char *next = valid; *next; next = g_utf8_next_char(next)) {
        gunichar character = g_utf8_get_char(next);
        if (g_unichar_iscntrl(character) || character == 0xfffe || character == 0xffff)
            character = REPLACEMENT_CHARACTER;
        g_string_append_unichar(result, character);
    }
    return g_string_free(result, FALSE);
}

void print_text(FILE *output, const char *text)
{
    g_autofree char *printable = printable_text(text);
    fputs(printable, output);
}
