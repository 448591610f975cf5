#include "load/separate_runs.h"

#include "load/folder.h"
#include "load/load.h"
#include "load/recorded_files.h"

#include <inttypes.h>
#include <stdio.h>

/* Returns whether there are any. */
static bool add_repeats(FileIndex *index, const char *output, GPtrArray *paths)
{
    for (unsigned number = 1;; number++) {
        g_autofree char *path = repeat_path(output, number);
        if (!g_file_test(path, G_FILE_TEST_EXISTS) && !file_index_list(index, path)->len)
            return number > 1;
        g_ptr_array_add(paths, g_steal_pointer(&path));
    }
}

/* Text that is the same for the files of one run. */
static char *identify_run(FileIndex *index, const char *path)
{
    const struct recorded_file *file = file_index_get(index, path);
    if (file->origin.run_id)
        return g_strdup_printf("%" PRIx64 " %s", file->origin.run_id, file->stem);
    return g_strdup_printf("/%.*s", file->dump_ending ? (int)file->dump_ending : -1, file->path);
}

GPtrArray *separate_runs(const GPtrArray *names, const char *sample_type, GError **error)
{
    g_autoptr(FileIndex) index = file_index_new();
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    struct folder_query query = {sample_type, INT64_MIN, INT64_MAX, .takes_live_files = true};
    const char *binary = NULL;
    for (size_t each = 0; each < names->len; each++) {
        const char *name = names->pdata[each];
        if (g_file_test(name, G_FILE_TEST_IS_DIR)) {
            if (!folder_list_profiles(name, &query, paths, error))
                return NULL;
        } else if (!binary && is_binary(name)) {
            binary = name;
        } else if (g_file_test(name, G_FILE_TEST_EXISTS) || !add_repeats(index, name, paths)) {
            g_ptr_array_add(paths, g_strdup(name));
        }
    }
    GPtrArray *runs = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) by_identity =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t each = 0; each < paths->len; each++) {
        g_autofree char *identity = identify_run(index, paths->pdata[each]);
        GPtrArray *run = g_hash_table_lookup(by_identity, identity);
        if (!run) {
            run = g_ptr_array_new_with_free_func(g_free);
            g_ptr_array_add(runs, run);
            g_hash_table_insert(by_identity, g_steal_pointer(&identity), run);
            if (binary)
                g_ptr_array_add(run, g_strdup(binary));
        }
        if (!g_ptr_array_find_with_equal_func(run, paths->pdata[each], g_str_equal, NULL))
            g_ptr_array_add(run, g_strdup(paths->pdata[each]));
    }
    return runs;
}

char *repeat_path(const char *output, unsigned number)
{
    return g_strdup_printf("%s.%u", output, number);
}

void remove_repeats_from(const char *output, unsigned number)
{
    g_autoptr(FileIndex) index = file_index_new();
    for (;; number++) {
        g_autofree char *path = repeat_path(output, number);
        const GPtrArray *files = file_index_list(index, path);
        if (!files->len)
            return;
        for (size_t each = 0; each < files->len; each++)
            remove(((struct recorded_file *)files->pdata[each])->path);
    }
}
