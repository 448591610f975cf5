#include "load/folder.h"

#include "format/folder_name.h"
#include "profile/diagnostics.h"

#include <string.h>

bool is_heap_sample_type(const char *sample_type)
{
    return g_regex_match_simple("^(inuse|alloc|peak)", sample_type, G_REGEX_RAW, 0);
}

enum origin_kind kind_of_sample_type(const char *sample_type)
{
    if (is_heap_sample_type(sample_type))
        return ORIGIN_HEAP;
    return g_strv_contains((const char *[]){"samples", "cpu", "wall", "blocking", NULL},
                           sample_type)
               ? ORIGIN_TIME
               : ORIGIN_NONE;
}

static int compare_paths(const void *left, const void *right)
{
    return strverscmp(*(char *const *)left, *(char *const *)right);
}

static bool overlaps_span(const struct origin *origin, const struct folder_query *query)
{
    return origin->modified > query->since &&
           (origin->start_time ?: origin->modified) < query->until;
}

bool folder_list_profiles(const char *folder, const struct folder_query *query, GPtrArray *paths,
                          GError **error)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, error);
    if (!listing)
        return false;
    g_autoptr(GPtrArray) times = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) dumps = g_ptr_array_new_with_free_func(g_free);
    bool wants_heap = is_heap_sample_type(query->sample_type);
    for (const char *name; (name = g_dir_read_name(listing));) {
        struct live_name live;
        g_autofree char *path = g_build_filename(folder, name, NULL);
        struct origin origin = read_origin(path);
        if (origin.kind == ORIGIN_NONE ||
            (!query->takes_live_files && live_name_read(name, &live)) ||
            !overlaps_span(&origin, query))
            continue;
        bool is_heap = origin.kind == ORIGIN_HEAP || (origin.kind == ORIGIN_OTHER && wants_heap);
        g_ptr_array_add(is_heap ? dumps : times, g_steal_pointer(&path));
    }
    GPtrArray *chosen = wants_heap || !times->len ? dumps : times;
    if (!chosen->len)
        return fail(error, "%s is a folder with no %s profile%s", folder,
                    wants_heap ? "heap" : "CPU",
                    query->since > 0 || query->until < INT64_MAX ? " in that span of time" : "");
    if (chosen == times && dumps->len && !*query->sample_type)
        warn_user("%s has heap dumps too, which -inuse_space reads", folder);
    g_ptr_array_sort(chosen, compare_paths);
    for (size_t index = 0; index < chosen->len; index++)
        g_ptr_array_add(paths, g_steal_pointer(&chosen->pdata[index]));
    return true;
}
