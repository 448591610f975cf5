#include "load/fetch/remote_names.h"

#include "read/read.h"

#include <inttypes.h>

/* With a build id, the right file can be found here, and it has lines too. */
static char *list_addresses(const Profile *profile)
{
    GString *list = g_string_new(NULL);
    for (size_t index = 0; index < profile->locations->len; index++) {
        const struct location *location = profile->locations->pdata[index];
        if (!location->line_count && !(location->mapping && *location->mapping->build_id))
            g_string_append_printf(list, "%s0x%" PRIx64, list->len ? "+" : "", location->address);
    }
    return g_string_free(list, false);
}

GBytes *add_remote_names(GBytes *bytes, const Profile *profile, struct download request)
{
    g_autofree char *addresses = list_addresses(profile);
    request.question = addresses;
    g_autoptr(GBytes) answer = *addresses ? download(&request, NULL) : NULL;
    size_t size = 0;
    const char *names = answer ? g_bytes_get_data(answer, &size) : NULL;
    if (size < strlen("0x") || strncmp(names, "0x", strlen("0x")) != 0)
        return NULL;

    GString *text = g_string_new("--- symbol\n");
    g_string_append_len(text, names, size);
    g_string_append(text, names[size - 1] == '\n' ? "---\n" : "\n---\n");
    bool is_heap = g_str_equal(profile->period_type.unit, "bytes");
    g_string_append(text, is_heap ? "--- heap\n" : "--- profile\n");
    const char *data = g_bytes_get_data(bytes, &size);
    g_autoptr(GBytes) named = g_string_free_to_bytes(g_string_append_len(text, data, size));
    /* A poor answer must not cost the capture. */
    g_autoptr(Profile) readable = read_profile_bytes(named, "the list of names", NULL);
    return readable ? g_steal_pointer(&named) : NULL;
}
