#include "symbolize/python/cython_source.h"

#include "profile/search.h"
#include "symbolize/elf/ranges.h"

#include <string.h>

/* A comment's path starts from the root of the project, which is some folder above the C file. */
static const char *find_source(const char *c_path, const char *path)
{
    g_autofree char *folder = g_path_get_dirname(c_path), *name = g_path_get_basename(path);
    g_autofree char *beside = g_build_filename(folder, name, NULL);
    for (char *end = folder + strlen(folder); end && !g_path_is_absolute(path);
         end = strrchr(folder, '/')) {
        *end = '\0';
        g_autofree char *candidate = g_strconcat(folder, "/", path, NULL);
        if (g_file_test(candidate, G_FILE_TEST_IS_REGULAR))
            return g_intern_string(candidate);
    }
    bool is_beside = !g_path_is_absolute(path) && g_file_test(beside, G_FILE_TEST_IS_REGULAR);
    return g_intern_string(is_beside ? beside : path);
}

/* Such a comment begins with a path in quotes, a colon and the line. */
static char *take_place(char *text, int64_t *line)
{
    text += strspn(text, " ");
    char *end = g_str_has_prefix(text, "/* \"") ? g_strrstr(text, "\":") : NULL;
    if (!end || end < text + 4 || (*line = g_ascii_strtoll(end + 2, NULL, 10)) <= 0)
        return NULL;
    *end = '\0';
    return text + 4;
}

GArray *read_cython_places(const char *c_path)
{
    GArray *places = g_array_new(false, false, sizeof(struct cython_place));
    g_autofree char *text = NULL;
    if (!g_file_test(c_path, G_FILE_TEST_IS_REGULAR) ||
        !g_file_get_contents(c_path, &text, NULL, NULL))
        return places;
    g_autoptr(GHashTable) sources = g_hash_table_new(g_str_hash, g_str_equal);
    struct cython_place place = {0};
    for (char *rest = text; rest;) {
        place.c_line++;
        char *path = take_place(strsep(&rest, "\n"), &place.line);
        if (!path)
            continue;
        if (!(place.file = g_hash_table_lookup(sources, path)))
            g_hash_table_insert(sources, path, (void *)(place.file = find_source(c_path, path)));
        g_array_append_val(places, place);
    }
    return places;
}

const struct cython_place *cython_place_of(const GArray *places, int64_t c_line)
{
    size_t count = c_line > 0 ? count_addresses_below(places->data, places->len,
                                                      sizeof(struct cython_place), c_line)
                              : 0;
    return count ? &g_array_index(places, struct cython_place, count - 1) : NULL;
}
