#include "symbolize/symbolize.h"

#include "symbolize/demangle.h"
#include "symbolize/symbol_table.h"

static void name_mapping(Profile *profile, struct mapping *mapping, ElfFile *file)
{
    struct symbol_table table;
    symbol_table_init(&table, &file, 1);
    for (guint i = 0; i < profile->locations->len; i++) {
        struct location *location = profile->locations->pdata[i];
        uint64_t address;
        if (location->mapping != mapping || location->line_count ||
            !elf_file_address(file, mapping, location->address, &address))
            continue;
        const struct code_range *symbol = ranges_find(table.functions, address);
        if (!symbol)
            continue;
        g_autofree char *name = symbol_table_source_name(&table, symbol->name);
        struct function function = {.name = name, .system_name = name};
        struct line line = {profile_intern_function(profile, &function), 0};
        profile_set_lines(profile, location, &line, 1);
        mapping->has_functions = true;
    }
    symbol_table_deinit(&table);
}

bool symbolize_profile(Profile *profile, const struct symbolize_options *options, GError **error)
{
    if (options->disabled)
        return true;
    for (guint i = 0; i < profile->mappings->len; i++) {
        struct mapping *mapping = profile->mappings->pdata[i];
        bool is_given = i == 0 && options->binary;
        g_autoptr(ElfFile) file =
            elf_file_open(is_given ? options->binary : mapping->path, is_given ? error : NULL);
        if (file)
            name_mapping(profile, mapping, file);
        else if (is_given)
            return false;
    }
    demangle_profile(profile, options->demangle, options->force);
    return true;
}
