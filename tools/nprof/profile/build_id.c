#include "profile/build_id.h"

#include <glib.h>
#include <stdint.h>
#include <string.h>

char *build_id_text(const void *bytes, size_t size)
{
    GString *text = g_string_sized_new(2 * size);
    for (size_t i = 0; i < size; i++)
        g_string_append_printf(text, "%02x", ((const uint8_t *)bytes)[i]);
    return g_string_free(text, false);
}

bool is_build_id(const char *text)
{
    /* The first two digits name a folder, and the rest a file in it. */
    return strlen(text) > 2 && !text[strspn(text, "0123456789abcdef")];
}
