#include "read/perf/data/kernel_names.h"

#include "profile/search.h"
#include "read/perf/data/records.h"

#include <elf.h>
#include <sys/utsname.h>

enum {
    LARGEST_FUNCTION = 1 << 20
};

struct symbol {
    uint64_t address;
    struct text name; /* empty for data, which only ends the function before it */
    bool is_in_module;
};

static const char *running_build_id(Profile *profile)
{
    g_autofree char *data = NULL;
    struct bytes notes = {0};
    if (g_file_get_contents("/sys/kernel/notes", &data, &notes.left, NULL))
        notes.next = (uint8_t *)data;
    while (notes.left) {
        uint64_t name_size = bytes_take_32(&notes), size = bytes_take_32(&notes);
        uint32_t type = bytes_take_32(&notes);
        const char *name = intern_text(profile, bytes_take(&notes, (name_size + 3) / 4, 4));
        struct bytes contents = bytes_take(&notes, (size + 3) / 4, 4);
        if (type == NT_GNU_BUILD_ID && g_str_equal(name, "GNU"))
            return intern_build_id(profile, bytes_take(&contents, size, 1));
    }
    return "";
}

/* Returns its text, or NULL. With no build id, only the same boot is known to be the same kernel.
 */
static char *load_kallsyms(const struct session *session, bool *may_have_moved)
{
    const char *id = g_hash_table_lookup(session->tasks.build_ids,
                                         profile_intern(session->profile, PERF_KERNEL_PATH));
    *may_have_moved = id && *id;
    char *text = NULL;
    struct utsname ours;
    uname(&ours);
    if (*may_have_moved) {
        g_autofree char *cached =
            g_strdup_printf("%s/.debug/.build-id/%.2s/%s/kallsyms", g_get_home_dir(), id, id + 2);
        if (g_file_get_contents(cached, &text, NULL, NULL))
            return text;
    }
    if (*may_have_moved ? g_str_equal(id, running_build_id(session->profile))
                        : !*session->release || g_str_equal(session->release, ours.release))
        g_file_get_contents("/proc/kallsyms", &text, NULL, NULL);
    return text;
}

static int compare_symbols(const void *left, const void *right)
{
    uint64_t a = ((const struct symbol *)left)->address,
             b = ((const struct symbol *)right)->address;
    return (a > b) - (a < b);
}

/* Sets `*reference` to the address of the symbol with that name, if there is one. perf records the
 * same symbol's address, which shows how far another boot has moved the kernel. */
static GArray *parse_kallsyms(const char *text, const char *reference_name, uint64_t *reference)
{
    GArray *symbols = g_array_new(false, false, sizeof(struct symbol));
    struct source source = {.data = (const uint8_t *)text, .size = strlen(text)};
    struct line_reader lines = line_reader_start(&source, 0);
    for (struct text line, kind; line_reader_next(&lines, &line);) {
        struct symbol symbol;
        if (!text_take_hexadecimal(&line, &symbol.address) || !symbol.address ||
            !text_take_word(&line, &kind) || !text_take_word(&line, &symbol.name))
            continue;
        if (text_length(symbol.name) == strlen(reference_name) &&
            memcmp(symbol.name.next, reference_name, strlen(reference_name)) == 0)
            *reference = symbol.address;
        if (!strchr("TtWw", *kind.next))
            symbol.name.end = symbol.name.next;
        symbol.is_in_module = text_take(&line, "[");
        g_array_append_val(symbols, symbol);
    }
    g_array_sort(symbols, compare_symbols);
    return symbols;
}

static const struct symbol *find_symbol(const GArray *symbols, uint64_t address)
{
    size_t count =
        count_addresses_up_to(symbols->data, symbols->len, sizeof(struct symbol), address);
    const struct symbol *found = count ? &g_array_index(symbols, struct symbol, count - 1) : NULL;
    return found && text_length(found->name) && address - found->address < LARGEST_FUNCTION ? found
                                                                                            : NULL;
}

void name_kernel_frames(struct session *session, const char *file_name)
{
    const struct tasks *tasks = &session->tasks;
    Profile *profile = session->profile;
    if (!tasks->kernel)
        return;
    bool may_have_moved;
    uint64_t reference = 0;
    g_autofree char *text = load_kallsyms(session, &may_have_moved);
    g_autoptr(GArray) symbols = parse_kallsyms(text ?: "", tasks->kernel_symbol, &reference);
    uint64_t shift = reference - tasks->kernel_symbol_address;
    if (!reference || !tasks->kernel_symbol_address || (shift && !may_have_moved)) {
        g_array_set_size(symbols, 0);
        warn_user("the kernel's frames in %s have no names; for those, read it as root on the "
                  "machine that recorded it, or unpack what `perf archive` makes there",
                  file_name);
    }
    tasks->kernel->has_functions = true;
    for (size_t index = 0; index < profile->locations->len; index++) {
        struct location *location = profile->locations->pdata[index];
        if (location->mapping != tasks->kernel)
            continue;
        const struct symbol *symbol = find_symbol(symbols, location->address + shift);
        struct function function = {.name = "[kernel]", .kind = FUNCTION_MARKER};
        /* Another boot puts the modules elsewhere. */
        if (symbol && !(symbol->is_in_module && shift))
            function = (struct function){.name = profile_intern_bytes(profile, symbol->name.next,
                                                                      text_length(symbol->name))};
        profile_set_lines(profile, location,
                          &(struct line){profile_intern_function(profile, &function), 0, 0}, 1);
    }
}
