#include "transform/aggregate.h"

#include "transform/paths.h"

#include <inttypes.h>

static const struct detail {
    bool name, file, line, address;
} details[] = {
    [GRANULARITY_FUNCTIONS] = {.name = true},
    [GRANULARITY_FILE_FUNCTIONS] = {.name = true, .file = true},
    [GRANULARITY_FILES] = {.file = true},
    [GRANULARITY_LINES] = {.name = true, .file = true, .line = true},
    [GRANULARITY_ADDRESSES] = {.name = true, .file = true, .line = true, .address = true},
};

/* In place, since interning a second set of functions took a tenth of -top on a large profile. */
static void reduce_functions(Profile *profile, const struct detail *detail)
{
    const char *nothing = profile_intern(profile, "");
    for (size_t index = 0; index < profile->functions->len; index++) {
        struct function *function = profile->functions->pdata[index];
        if (!detail->name)
            function->name = function->system_name = nothing;
        g_autofree char *file = detail->file ? clean_source_path(function->file) : NULL;
        function->file = file ? profile_intern(profile, file) : nothing;
    }
}

void aggregate_profile(Profile *profile, enum granularity granularity, bool no_inlines)
{
    const struct detail *detail = &details[granularity];
    reduce_functions(profile, detail);
    for (size_t index = 0; index < profile->locations->len; index++) {
        struct location *location = profile->locations->pdata[index];
        if (!detail->address)
            location->address = 0;
        if (no_inlines && location->line_count > 1) {
            location->lines += location->line_count - 1;
            location->line_count = 1;
        }
        for (size_t depth = 0; !detail->line && depth < location->line_count; depth++)
            location->lines[depth].number = 0;
    }
}

bool frame_name_is_function_name(const struct location *location, const struct line *line)
{
    return line && *line->function->name && !*line->function->file && !line->number &&
           !location->address;
}

char *frame_name(const struct location *location, const struct line *line)
{
    const char *function = line ? line->function->name : "";
    const char *file = line ? line->function->file : "";
    bool has_number = line && line->number;
    if (frame_name_is_function_name(location, line))
        return g_strdup(function);

    GString *name = g_string_new(NULL);
    if (location->address)
        g_string_append_printf(name, "%016" PRIx64 " ", location->address);
    g_string_append(name, function);
    if (*file || has_number) {
        g_string_append(name, *function ? " " : "");
        g_string_append(name, file);
        if (has_number)
            g_string_append_printf(name, ":%" PRId64, line->number);
    } else if (!*function && location->mapping && *location->mapping->path) {
        g_autofree char *module = g_path_get_basename(location->mapping->path);
        g_string_append_printf(name, "[%s]", module);
    } else if (!*function) {
        g_string_append(name, "<unknown>");
    }
    return g_string_free(name, false);
}
