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

static struct function *reduce_function(Profile *profile, const struct function *function,
                                        const struct detail *detail)
{
    struct function reduced = *function;
    if (!detail->name)
        reduced.name = reduced.system_name = "";
    g_autofree char *file = detail->file ? clean_source_path(function->file) : NULL;
    reduced.file = file;
    return profile_intern_function(profile, &reduced);
}

void aggregate_profile(Profile *profile, enum granularity granularity, bool no_inlines)
{
    const struct detail *detail = &details[granularity];
    g_autofree struct function **reduced = g_new0(struct function *, profile->functions->len);

    for (size_t index = 0; index < profile->locations->len; index++) {
        struct location *location = profile->locations->pdata[index];
        if (!detail->address)
            location->address = 0;
        if (no_inlines && location->line_count > 1) {
            location->lines += location->line_count - 1;
            location->line_count = 1;
        }
        for (size_t depth = 0; depth < location->line_count; depth++) {
            struct line *line = &location->lines[depth];
            struct function **known = &reduced[line->function->index];
            if (!*known)
                *known = reduce_function(profile, line->function, detail);
            line->function = *known;
            if (!detail->line)
                line->number = 0;
        }
    }
}

char *frame_name(const struct location *location, const struct line *line)
{
    const char *function = line ? line->function->name : "";
    const char *file = line ? line->function->file : "";
    bool has_number = line && line->number;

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
