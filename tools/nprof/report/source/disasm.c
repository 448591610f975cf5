/* -disasm: each matching function's machine code, with the cost of each instruction. */
#include "profile/diagnostics.h"
#include "profile/search.h"
#include "report/printable.h"
#include "report/source/instructions.h"
#include "report/source/listing.h"
#include "symbolize/demangle.h"
#include "transform/filter/pattern.h"

#include <inttypes.h>

/* Go pprof's columns: the instruction's width, and where the source position starts. */
enum {
    INSTRUCTION_WIDTH = 40,
    POSITION_COLUMN = 74
};

struct routine {
    Module *module;
    struct code_range range;
    const char *name;
    GArray *instructions;
    struct cost cost, *costs; /* the whole, and each instruction's */
    const Naming *naming;
};

struct disassembly {
    const struct report_request *request;
    GRegex *pattern;
    uint64_t address;    /* if the argument is a number */
    GHashTable *modules; /* by found path; NULL for one that cannot be opened */
    GHashTable *by_start;
    GPtrArray *routines, *namings;
};

static guint hash_routine(const void *routine)
{
    return g_int64_hash(&((const struct routine *)routine)->range.start);
}

static gboolean is_same_routine(const void *left, const void *right)
{
    const struct routine *a = left, *b = right;
    return a->module == b->module && a->range.start == b->range.start;
}

static int compare_routines(const void *left, const void *right)
{
    const struct routine *a = *(struct routine *const *)left, *b = *(struct routine *const *)right;
    return strcmp(a->name, b->name) ?: compare_addresses(&a->range, &b->range);
}

static void free_routine(void *pointer)
{
    struct routine *routine = pointer;
    g_array_unref(routine->instructions);
    g_free(routine->costs);
    g_free(routine);
}

static Module *module_of(struct disassembly *disassembly, const struct mapping *mapping)
{
    void *module = NULL;
    if (mapping && *mapping->found_path &&
        !g_hash_table_lookup_extended(disassembly->modules, mapping->found_path, NULL, &module)) {
        ElfFile *file = elf_file_open(mapping->found_path, NULL);
        module = file ? module_new(file, NULL, NULL, true) : NULL;
        g_hash_table_insert(disassembly->modules, (char *)mapping->found_path, module);
    }
    return module;
}

/* Fills in the module and the range of the function that holds `location`. */
static bool locate(struct disassembly *disassembly, const struct location *location,
                   struct routine *key, uint64_t *address)
{
    *key = (struct routine){.module = module_of(disassembly, location->mapping)};
    if (key->module &&
        elf_file_address(module_code(key->module), location->mapping, location->address, address))
        key->range = module_function_at(key->module, *address);
    return key->range.size > 0 && location->line_count > 0;
}

static bool has_matching_name(const struct disassembly *disassembly,
                              const struct location *location)
{
    for (uint32_t i = 0; i < location->line_count; i++) {
        if (pattern_accepts(disassembly->pattern, location->lines[i].function->name))
            return true;
    }
    return false;
}

static bool add_routine(struct disassembly *disassembly, struct routine *key, GError **error)
{
    key->instructions = decode_instructions(module_code(key->module), key->range,
                                            disassembly->request->options->intel_syntax, error);
    if (!key->instructions)
        return false;
    key->costs = g_new0(struct cost, key->instructions->len);
    struct routine *routine = g_memdup2(key, sizeof *key);
    g_hash_table_add(disassembly->by_start, routine);
    g_ptr_array_add(disassembly->routines, routine);
    return true;
}

static bool find_routines(struct disassembly *disassembly, GError **error)
{
    const GPtrArray *locations = disassembly->request->profile->locations;
    const struct location *without_code = NULL;
    for (guint i = 0; i < locations->len; i++) {
        const struct location *location = locations->pdata[i];
        bool is_named = has_matching_name(disassembly, location);
        struct routine key;
        uint64_t address;
        if (!is_named && !disassembly->address)
            continue;
        if (!locate(disassembly, location, &key, &address)) {
            without_code = is_named ? location : without_code;
            continue;
        }
        /* The address may be the process's, as -addresses shows it, or the file's. */
        uint64_t distance = disassembly->address - key.range.start;
        bool is_wanted = is_named || distance < key.range.size ||
                         distance - (location->address - address) < key.range.size;
        key.name = location->lines[location->line_count - 1].function->name;
        if (is_wanted && !g_hash_table_contains(disassembly->by_start, &key) &&
            !add_routine(disassembly, &key, error))
            return false;
    }
    if (disassembly->routines->len == 0 && without_code)
        return fail(error, "cannot find the machine code of %s; pass its binary before the profile",
                    without_code->lines[without_code->line_count - 1].function->name);
    return true;
}

static void add_costs(struct disassembly *disassembly)
{
    const Profile *profile = disassembly->request->profile;
    g_autoptr(CostIndex) by_location = cost_index_new(profile);
    for (guint i = 0; i < profile->locations->len; i++) {
        const struct location *location = profile->locations->pdata[i];
        struct routine key, *routine;
        uint64_t address;
        if (!location->mapping ||
            !g_hash_table_contains(disassembly->modules, location->mapping->found_path) ||
            !locate(disassembly, location, &key, &address) ||
            !(routine = g_hash_table_lookup(disassembly->by_start, &key)))
            continue;
        size_t started =
            count_addresses_below(routine->instructions->data, routine->instructions->len,
                                  sizeof(struct instruction), address + 1);
        cost_index_link(by_location, location, &routine->cost, true);
        if (started > 0)
            cost_index_link(by_location, location, &routine->costs[started - 1], true);
    }
    cost_index_add_samples(by_location, disassembly->request);
}

/* Names all of a module's instructions in one pass. */
static const Naming *name_instructions(struct disassembly *disassembly, Module *module)
{
    g_autoptr(GArray) addresses = g_array_new(false, false, sizeof(uint64_t));
    struct routine **routines = (struct routine **)disassembly->routines->pdata;
    for (guint i = 0; i < disassembly->routines->len; i++) {
        GArray *instructions = routines[i]->instructions;
        for (guint j = 0; routines[i]->module == module && j < instructions->len; j++)
            g_array_append_val(addresses,
                               g_array_index(instructions, struct instruction, j).address);
    }
    Naming *naming = module_name_addresses(module, addresses);
    g_ptr_array_add(disassembly->namings, naming);
    for (guint i = 0; i < disassembly->routines->len; i++) {
        if (routines[i]->module == module)
            routines[i]->naming = naming;
    }
    return naming;
}

/* "parse input.c:12", or "" */
static char *source_position(const struct routine *routine, uint64_t address)
{
    const struct named_address *named = naming_find(routine->naming, address);
    const struct named_frame *frame =
        named && named->frame_count ? naming_frame(routine->naming, named, 0) : NULL;
    if (!frame || !frame->file)
        return g_strdup("");
    const char *symbol = naming_string(routine->naming, frame->name);
    g_autofree char *name = frame->scope ? scoped_name(naming_string(routine->naming, frame->scope),
                                                       symbol, DEMANGLE_SHORT)
                                         : demangled_name(symbol, DEMANGLE_SHORT);
    g_autofree char *file = g_path_get_basename(naming_string(routine->naming, frame->file));
    g_autofree char *position = g_strdup_printf("%s %s:%u", name, file, frame->line);
    return printable_text(g_strchug(position));
}

static char *instruction_text(const struct routine *routine, const struct instruction *instruction)
{
    struct code_range callee = {0};
    if (instruction->target && instruction->target != routine->range.start)
        callee = module_function_at(routine->module, instruction->target);
    if (!callee.name || callee.start != instruction->target)
        return g_strdup(instruction->text);
    g_autofree char *name = demangled_name(callee.name, DEMANGLE_SHORT);
    g_autofree char *text = g_strdup_printf("%s <%s>", instruction->text, name);
    return printable_text(text);
}

static void print_routine(struct listing *listing, const struct routine *routine)
{
    listing_print_routine(listing, routine->name, NULL, &routine->cost);
    g_autofree char *previous = g_strdup("");
    for (guint i = 0; i < routine->instructions->len; i++) {
        const struct instruction *instruction =
            &g_array_index(routine->instructions, struct instruction, i);
        g_autofree char *text = instruction_text(routine, instruction);
        char *position = source_position(routine, instruction->address);
        bool has_moved = *position && !g_str_equal(position, previous);
        bool is_long = strlen(text) >= INSTRUCTION_WIDTH;
        if (has_moved && is_long)
            fprintf(listing->output, "%*s;%s\n", POSITION_COLUMN, "", position);
        listing_print_cost(listing, &routine->costs[i]);
        fprintf(listing->output, "%10" PRIx64 ": ", instruction->address);
        if (has_moved && !is_long)
            fprintf(listing->output, "%-*s;%s\n", INSTRUCTION_WIDTH, text, position);
        else
            fprintf(listing->output, "%s\n", text);
        g_free(previous);
        previous = position;
    }
}

bool write_disassembly(const struct report_request *request, FILE *output, GError **error)
{
    g_autoptr(GRegex) pattern = compile_pattern("disasm", request->argument, error);
    if (!pattern)
        return false;
    g_autoptr(GHashTable) modules =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)module_free);
    g_autoptr(GHashTable) by_start = g_hash_table_new(hash_routine, is_same_routine);
    g_autoptr(GPtrArray) routines = g_ptr_array_new_with_free_func(free_routine);
    g_autoptr(GPtrArray) namings = g_ptr_array_new_with_free_func((GDestroyNotify)naming_free);
    struct disassembly disassembly = {request, pattern, 0, modules, by_start, routines, namings};
    if (g_str_has_prefix(request->argument, "0x"))
        g_ascii_string_to_unsigned(request->argument + 2, 16, 0, UINT64_MAX, &disassembly.address,
                                   NULL);
    if (!find_routines(&disassembly, error))
        return false;
    add_costs(&disassembly);

    g_ptr_array_sort(routines, compare_routines);
    struct listing listing = listing_begin(request, output);
    for (guint i = 0; i < routines->len; i++) {
        struct routine *routine = routines->pdata[i];
        if (!cost_has_value(&routine->cost))
            continue;
        if (!routine->naming)
            routine->naming = name_instructions(&disassembly, routine->module);
        print_routine(&listing, routine);
    }
    return listing_end(&listing, error);
}
