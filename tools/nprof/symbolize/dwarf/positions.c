#include "symbolize/dwarf/positions.h"

#include "profile/search.h"
#include "symbolize/elf/ranges.h"

#include <dwarf.h>
#include <stdbool.h>

static bool holds_any(Dwarf_Die *unit, const GArray *addresses)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(unit, next, &base, &start, &end)) > 0;) {
        size_t first =
            count_addresses_below(addresses->data, addresses->len, sizeof(uint64_t), start);
        if (start && first < addresses->len && g_array_index(addresses, uint64_t, first) < end)
            return true;
    }
    return false;
}

static GArray *positions_in(GHashTable *by_path, Dwarf_Die *unit, const char *name)
{
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute)) ?: "";
    g_autofree char *path = g_build_filename(g_path_is_absolute(name) ? "" : folder, name, NULL);
    GArray *positions = g_hash_table_lookup(by_path, path);
    if (!positions) {
        positions = g_array_new(false, false, sizeof(struct source_position));
        g_hash_table_insert(by_path, g_steal_pointer(&path), positions);
    }
    return positions;
}

static void add_unit(GHashTable *by_path, Dwarf_Die *unit)
{
    Dwarf_Lines *rows;
    size_t count;
    if (dwarf_getsrclines(unit, &rows, &count) != 0)
        return;
    const char *last_name = NULL;
    GArray *positions = NULL;
    for (size_t i = 0; i < count; i++) {
        Dwarf_Line *row = dwarf_onesrcline(rows, i);
        const char *name = dwarf_linesrc(row, NULL, NULL);
        struct source_position position;
        if (!name || dwarf_lineno(row, &position.line) != 0 || position.line <= 0 ||
            dwarf_linecol(row, &position.column) != 0 || position.column <= 0)
            continue;
        if (name != last_name)
            positions = positions_in(by_path, unit, last_name = name);
        g_array_append_val(positions, position);
    }
}

GHashTable *read_source_positions(Dwarf *dwarf, const GArray *addresses)
{
    GHashTable *by_path =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    Dwarf_Die unit;
    for (Dwarf_CU *at = NULL;
         dwarf && dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit, NULL) == 0;) {
        if (holds_any(&unit, addresses))
            add_unit(by_path, &unit);
    }
    return by_path;
}
