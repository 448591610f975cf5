#include "symbolize/dwarf/dwarf_frames.h"

#include "profile/search.h"
#include "symbolize/dwarf/enclosing.h"
#include "symbolize/dwarf/line_table.h"

#include <dwarf.h>

/* Bounds the recursion on damaged files. Heavily inlined C++ nests about a hundred deep. */
enum {
    MAX_NESTING = 2000
};

/* A function, or an inlined call, that holds at least one of the addresses. */
struct scope {
    Dwarf_Die die;
    struct scope *caller;
    bool is_described, is_part_of_caller;
    uint32_t name, enclosing, start_line;
    uint32_t call_file, call_line;
};

struct walk {
    struct named_address *addresses;
    size_t count;
    bool needs_lines;
    Naming *naming;
    struct scope **innermost; /* for each address */
    GPtrArray *scopes;
    struct line_row *rows; /* for each address */
    struct cursor line_section;

    /* The compilation unit at hand. */
    Dwarf_Die unit;
    GArray *wanted;   /* size_t: the addresses in it that have no function yet */
    size_t unclaimed; /* how many of them are still to be found */
    bool is_thorough, is_cplusplus;
    DieTree *tree;
    GHashTable *paths; /* from libdw's file names to strings of the naming */
};

/* Goes through the indexes of the addresses that lie in a DIE's ranges. */
struct matches {
    Dwarf_Die *die;
    ptrdiff_t next_range;
    Dwarf_Addr base, end;
    size_t next;
};

static bool next_match(const struct walk *walk, struct matches *matches, size_t *index)
{
    while (matches->next >= walk->count || walk->addresses[matches->next].address >= matches->end) {
        Dwarf_Addr start;
        matches->next_range =
            dwarf_ranges(matches->die, matches->next_range, &matches->base, &start, &matches->end);
        if (matches->next_range <= 0)
            return false;
        /* Linkers leave the DIEs of discarded functions in place, at address 0. */
        matches->next = start ? count_addresses_below(walk->addresses, walk->count,
                                                      sizeof *walk->addresses, start)
                              : walk->count;
    }
    *index = matches->next++;
    return true;
}

/* Takes over the addresses of `caller` that lie in `die`. Returns NULL if there are none. */
static struct scope *claim_addresses(struct walk *walk, Dwarf_Die *die, struct scope *caller)
{
    /* Most DIEs are declarations, and this tells without reading them. */
    if (!dwarf_hasattr(die, DW_AT_low_pc) && !dwarf_hasattr(die, DW_AT_ranges))
        return NULL;
    struct scope *scope = NULL;
    struct matches matches = {.die = die};
    for (size_t i; next_match(walk, &matches, &i);) {
        if (walk->innermost[i] != caller)
            continue;
        if (!scope) {
            scope = g_new(struct scope, 1);
            *scope = (struct scope){.die = *die, .caller = caller};
            g_ptr_array_add(walk->scopes, scope);
        }
        walk->innermost[i] = scope;
        walk->unclaimed -= !caller && walk->unclaimed > 0;
    }
    return scope;
}

static void find_inlined_calls(struct walk *walk, Dwarf_Die *parent, struct scope *scope, int depth)
{
    Dwarf_Die die;
    if (depth > MAX_NESTING || dwarf_child(parent, &die) != 0)
        return;
    do {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_inlined_subroutine) {
            struct scope *callee = claim_addresses(walk, &die, scope);
            if (callee)
                find_inlined_calls(walk, &die, callee, depth + 1);
        } else if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
                   tag == DW_TAG_catch_block) {
            find_inlined_calls(walk, &die, scope, depth + 1);
        }
    } while (dwarf_siblingof(&die, &die) == 0);
}

static bool may_hold_functions(const struct walk *walk, int tag)
{
    switch (tag) {
    case DW_TAG_namespace:
    case DW_TAG_module:
        return true;
    case DW_TAG_subprogram:
    case DW_TAG_lexical_block:
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
    case DW_TAG_enumeration_type:
        return walk->is_thorough;
    default:
        return false;
    }
}

static void find_functions(struct walk *walk, Dwarf_Die *parent, int depth)
{
    Dwarf_Die die;
    if (depth > MAX_NESTING || dwarf_child(parent, &die) != 0)
        return;
    do {
        int tag = dwarf_tag(&die);
        struct scope *scope = tag == DW_TAG_subprogram ? claim_addresses(walk, &die, NULL) : NULL;
        if (scope)
            find_inlined_calls(walk, &die, scope, depth + 1);
        if (may_hold_functions(walk, tag))
            find_functions(walk, &die, depth + 1);
    } while (walk->unclaimed > 0 && dwarf_siblingof(&die, &die) == 0);
}

static const char *text_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static bool number_attribute(Dwarf_Die *die, unsigned name, Dwarf_Word *number)
{
    Dwarf_Attribute attribute;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), number) == 0;
}

static uint32_t intern_path(struct walk *walk, size_t file)
{
    Dwarf_Files *files;
    if (dwarf_getsrcfiles(&walk->unit, &files, NULL) != 0)
        return 0;
    const char *name = dwarf_filesrc(files, file, NULL, NULL);
    uint32_t path = GPOINTER_TO_UINT(g_hash_table_lookup(walk->paths, name));
    if (path || !name)
        return path;
    /* libdw has put the compiler's folder in front of some names already. */
    const char *folder = text_attribute(&walk->unit, DW_AT_comp_dir) ?: "";
    bool is_whole =
        g_path_is_absolute(name) || (g_str_has_prefix(name, folder) && name[strlen(folder)] == '/');
    g_autofree char *whole = g_build_filename(is_whole ? "" : folder, name, NULL);
    path = naming_intern(walk->naming, whole);
    g_hash_table_insert(walk->paths, (char *)name, GUINT_TO_POINTER(path));
    return path;
}

static const char *symbol_of(Dwarf_Die *die)
{
    return text_attribute(die, DW_AT_linkage_name) ?: text_attribute(die, DW_AT_MIPS_linkage_name);
}

static const char *name_of(Dwarf_Die *die)
{
    return symbol_of(die) ?: dwarf_diename(die);
}

static bool are_equal(Dwarf_Die *die, unsigned first_name, unsigned second_name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word first = 0, second = 0;
    dwarf_formudata(dwarf_attr_integrate(die, first_name, &attribute), &first);
    dwarf_formudata(dwarf_attr_integrate(die, second_name, &attribute), &second);
    return first == second;
}

/* gcc splits a function in two, and may put it together again. The second part then looks like a
 * call of the function to itself, made from the place where it is declared. */
static bool is_part_of_caller(struct scope *scope)
{
    Dwarf_Die *die = &scope->die;
    return scope->caller && dwarf_hasattr(die, DW_AT_call_line) &&
           are_equal(die, DW_AT_call_line, DW_AT_decl_line) &&
           are_equal(die, DW_AT_call_column, DW_AT_decl_column) &&
           g_strcmp0(name_of(die), name_of(&scope->caller->die)) == 0;
}

static void describe_scope(struct walk *walk, struct scope *scope)
{
    Dwarf_Die *die = &scope->die;
    scope->name = naming_intern(walk->naming, name_of(die));
    /* An external function with no symbol of its own is extern "C". */
    if (scope->caller && walk->is_cplusplus && !symbol_of(die) &&
        !dwarf_hasattr_integrate(die, DW_AT_external)) {
        g_autofree char *enclosing = enclosing_names(walk->tree, die);
        scope->enclosing = naming_intern(walk->naming, enclosing);
    }
    scope->is_part_of_caller = is_part_of_caller(scope);
    scope->is_described = true;
    if (!walk->needs_lines)
        return;

    int start_line;
    if (dwarf_decl_line(die, &start_line) == 0)
        scope->start_line = start_line;
    Dwarf_Word number;
    if (number_attribute(die, DW_AT_call_line, &number))
        scope->call_line = number;
    if (number_attribute(die, DW_AT_call_file, &number))
        scope->call_file = intern_path(walk, number);
}

static void add_frames(struct walk *walk, size_t index)
{
    struct named_address *address = &walk->addresses[index];
    GArray *frames = walk->naming->frames;
    struct named_frame frame = {0};
    const struct line_row *row = &walk->rows[index];
    if (row->is_found) {
        frame.file = intern_path(walk, row->file);
        frame.line = row->line;
    }

    address->first_frame = frames->len;
    /* Assembly code has lines but no functions. */
    if (!walk->innermost[index] && row->is_found)
        g_array_append_val(frames, frame);
    for (struct scope *scope = walk->innermost[index]; scope; scope = scope->caller) {
        if (!scope->is_described)
            describe_scope(walk, scope);
        if (scope->is_part_of_caller)
            continue;
        frame.name = scope->name;
        frame.scope = scope->enclosing;
        frame.start_line = scope->start_line;
        if (frame.name || !scope->caller)
            g_array_append_val(frames, frame);
        frame = (struct named_frame){.file = scope->call_file, .line = scope->call_line};
    }
    address->frame_count = frames->len - address->first_frame;
}

static bool unit_has_addresses(struct walk *walk)
{
    g_array_set_size(walk->wanted, 0);
    struct matches matches = {.die = &walk->unit};
    for (size_t i; next_match(walk, &matches, &i);) {
        if (!walk->innermost[i])
            g_array_append_val(walk->wanted, i);
    }
    return walk->wanted->len > 0;
}

static bool is_cplusplus(Dwarf_Die *unit)
{
    int language = dwarf_srclang(unit);
    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
           language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

static void search_unit(struct walk *walk, Dwarf_Die *root)
{
    /* Types are most of a unit, and few functions are defined inside one (lambdas are, by gcc), so
     * types are entered only if some address was not found outside them. */
    walk->unclaimed = walk->wanted->len;
    for (int pass = 0; pass < 2 && walk->unclaimed > 0; pass++) {
        walk->is_thorough = pass > 0;
        find_functions(walk, root, 0);
    }
    const size_t *wanted = (const size_t *)walk->wanted->data;
    for (guint i = 0; i < walk->wanted->len; i++)
        walk->rows[wanted[i]].is_found = false;
    Dwarf_Word table;
    if (walk->needs_lines && number_attribute(&walk->unit, DW_AT_stmt_list, &table))
        find_line_rows(walk->line_section, table, walk->addresses, walk->count, walk->rows);
    g_hash_table_remove_all(walk->paths);
    g_autoptr(DieTree) tree = walk->tree = die_tree_new();
    walk->is_cplusplus = is_cplusplus(root);
    for (guint i = 0; i < walk->wanted->len; i++)
        add_frames(walk, wanted[i]);
}

struct dwarf_findings find_dwarf_frames(const ElfFile *file, Dwarf *dwarf,
                                        struct named_address *addresses, size_t count,
                                        bool needs_lines, Naming *naming)
{
    g_autofree struct scope **innermost = g_new0(struct scope *, count);
    g_autoptr(GPtrArray) scopes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) wanted = g_array_new(false, false, sizeof(size_t));
    g_autoptr(GHashTable) paths = g_hash_table_new(NULL, NULL);
    g_autofree struct line_row *rows = g_new0(struct line_row, count);
    struct walk walk = {.addresses = addresses,
                        .count = count,
                        .needs_lines = needs_lines,
                        .naming = naming,
                        .innermost = innermost,
                        .scopes = scopes,
                        .rows = rows,
                        .wanted = wanted,
                        .paths = paths};
    Elf_Data *lines = elf_file_section_contents(file, ".debug_line")
                          ?: elf_file_section_contents(file, ".zdebug_line");
    if (lines)
        walk.line_section = cursor_over(file, lines->d_buf, lines->d_size);
    struct dwarf_findings findings = {0};

    /* Each unit's own ranges are used, since clang writes no .debug_aranges. */
    Dwarf_CU *unit = NULL;
    uint8_t type;
    while (dwarf_get_units(dwarf, unit, &unit, NULL, &type, &walk.unit, NULL) == 0) {
        if ((type != DW_UT_compile && type != DW_UT_skeleton) || !unit_has_addresses(&walk))
            continue;
        Dwarf_Die split = {0};
        if (type == DW_UT_skeleton) {
            dwarf_cu_info(unit, NULL, NULL, NULL, &split, NULL, NULL, NULL);
            findings.has_split_units = true;
            findings.lacks_split_unit |= !split.addr;
        }
        search_unit(&walk, split.addr ? &split : &walk.unit);
    }
    return findings;
}
