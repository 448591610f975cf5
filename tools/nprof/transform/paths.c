#include "transform/paths.h"

/* What remains of `path` below `folder`, or NULL. */
static const char *below_folder(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    if (!length || strncmp(path, folder, length) != 0)
        return NULL;
    if (folder[length - 1] == '/')
        return path + length;
    return path[length] == '/' ? path + length + 1 : NULL;
}

static const char *below_namesake(const char *path, const char *folder)
{
    g_autofree char *name = g_path_get_basename(folder);
    g_autofree char *component = g_strconcat("/", name, "/", NULL);
    const char *found = strstr(path, component);
    return found ? found + strlen(component) : NULL;
}

void trim_source_paths(Profile *profile, const char *trim_path, const char *source_path)
{
    if (!*trim_path && !*source_path)
        return;
    g_auto(GStrv) folders = g_strsplit(*trim_path ? trim_path : source_path, ":", -1);
    size_t count = profile->functions->len;
    g_autofree struct function **trimmed = g_new(struct function *, count);
    for (size_t index = 0; index < count; index++) {
        struct function function = *(struct function *)profile->functions->pdata[index];
        const char *rest = NULL;
        for (char **folder = folders; *folder && !rest; folder++)
            rest = (*trim_path ? below_folder : below_namesake)(function.file, *folder);
        function.file = rest ? rest : function.file;
        trimmed[index] = profile_intern_function(profile, &function);
    }
    for (size_t index = 0; index < profile->locations->len; index++) {
        struct location *location = profile->locations->pdata[index];
        for (size_t depth = 0; depth < location->line_count; depth++)
            location->lines[depth].function = trimmed[location->lines[depth].function->index];
    }
}

char *clean_source_path(const char *path)
{
    /* Bazel compiles in this folder, to make builds repeatable. */
    const char *relative = below_folder(path, "/proc/self/cwd");
    path = relative ? relative : path;
    bool is_absolute = *path == '/';

    g_auto(GStrv) components = g_strsplit(path, "/", -1);
    g_autoptr(GPtrArray) kept = g_ptr_array_new();
    for (char **component = components; *component; component++) {
        if (!**component || g_str_equal(*component, "."))
            continue;
        bool goes_up = g_str_equal(*component, "..");
        if (goes_up && kept->len && !g_str_equal(kept->pdata[kept->len - 1], ".."))
            g_ptr_array_remove_index(kept, kept->len - 1);
        else if (!goes_up || !is_absolute)
            g_ptr_array_add(kept, *component);
    }
    g_ptr_array_add(kept, NULL);
    g_autofree char *joined = g_strjoinv("/", (char **)kept->pdata);
    return g_strconcat(is_absolute ? "/" : "", joined, NULL);
}
