#include "symbolize/naming.h"

Naming *naming_new(void)
{
    Naming *naming = g_new(Naming, 1);
    naming->addresses = g_array_sized_new(false, false, sizeof(struct named_address), 1);
    naming->frames = g_array_sized_new(false, false, sizeof(struct named_frame), 1);
    naming->strings = g_string_new_len("", 1);
    naming->offsets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return naming;
}

void naming_free(Naming *naming)
{
    if (!naming)
        return;
    g_array_unref(naming->addresses);
    g_array_unref(naming->frames);
    g_string_free(naming->strings, true);
    g_hash_table_unref(naming->offsets);
    g_free(naming);
}

uint32_t naming_intern(Naming *naming, const char *text)
{
    if (!text || !*text)
        return 0;
    uint32_t offset = GPOINTER_TO_UINT(g_hash_table_lookup(naming->offsets, text));
    if (!offset) {
        offset = naming->strings->len;
        g_string_append_len(naming->strings, text, (gssize)strlen(text) + 1);
        g_hash_table_insert(naming->offsets, g_strdup(text), GUINT_TO_POINTER(offset));
    }
    return offset;
}

void naming_sort(Naming *naming)
{
    g_array_sort(naming->addresses, compare_addresses);
}

const struct named_address *naming_find(const Naming *naming, uint64_t address)
{
    return bsearch(&address, naming->addresses->data, naming->addresses->len,
                   sizeof(struct named_address), compare_addresses);
}
