#include "symbolize/binaries.h"

#include "profile/build_id.h"
#include "profile/diagnostics.h"
#include "symbolize/debug_files.h"
#include "symbolize/debuginfod.h"
#include "symbolize/kept_builds.h"

#define ADVICE "pass the original, or -symbolize=force"

bool mapping_has_file(const struct mapping *mapping)
{
    static const char *const anonymous[] = {"[", "//anon", "/memfd:", "/dev/zero", "/SYSV"};
    if (g_str_equal(mapping->path, VDSO_PATH))
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(anonymous); i++) {
        if (g_str_has_prefix(mapping->path, anonymous[i]))
            return false;
    }
    return *mapping->path;
}

static bool was_deleted(const struct mapping *mapping)
{
    return g_str_has_suffix(mapping->path, DELETED_SUFFIX);
}

char *mapped_path(const struct mapping *mapping)
{
    return g_strndup(mapping->path,
                     strlen(mapping->path) - (was_deleted(mapping) ? strlen(DELETED_SUFFIX) : 0));
}

/* The kernel would follow an absolute link, or "..", out of the sysroot. */
static char *path_in_sysroot(const char *sysroot, const char *path)
{
    enum {
        MOST_LINKS = 40
    };
    g_autofree char *done = g_strdup("/");
    g_autofree char *left = g_strdup(path);
    for (int links = 0; *left && links < MOST_LINKS;) {
        size_t length = strcspn(left, "/");
        g_autofree char *name = g_strndup(left, length);
        g_autofree char *next = g_canonicalize_filename(name, done);
        g_autofree char *outer = g_build_filename(sysroot, next, NULL);
        g_autofree char *target = *name ? g_file_read_link(outer, NULL) : NULL;
        g_autofree char *before = left;
        left = target ? g_strconcat(target, before + length, NULL)
                      : g_strdup(before + length + (before[length] != '\0'));
        links += target != NULL;
        if (!target || *target == '/') {
            g_free(done);
            done = g_strdup(target ? "/" : next);
        }
    }
    return g_build_filename(sysroot, done, NULL);
}

static char *original_path(const struct mapping *mapping, const char *sysroot)
{
    bool is_moved = sysroot && !g_str_equal(mapping->path, VDSO_PATH);
    g_autofree char *path = mapped_path(mapping);
    return is_moved ? path_in_sysroot(sysroot, path) : g_steal_pointer(&path);
}

static bool is_same_build(const ElfFile *first, const ElfFile *second)
{
    return g_str_equal(first->build_id, second->build_id) &&
           (*first->build_id || elf_file_same_code(first, second));
}

static bool is_unchanged(const ElfFile *file, const struct mapping *mapping)
{
    return !was_deleted(mapping) && (!mapping->file_size || file->size == mapping->file_size) &&
           (!mapping->file_modified || file->modified == mapping->file_modified);
}

static bool is_same_path(const char *first, const char *second)
{
    g_autofree char *first_real = realpath(first, NULL), *second_real = realpath(second, NULL);
    return first_real && second_real && g_str_equal(first_real, second_real);
}

/* Whether `file` is the mapped file or a copy of it, stripped or not, as far as can be told. */
static bool is_right_file(const ElfFile *file, const struct mapping *mapping, const char *sysroot)
{
    if (*mapping->build_id)
        return g_str_equal(file->build_id, mapping->build_id);
    if (is_unchanged(file, mapping))
        return true;
    g_autofree char *recorded = mapped_path(mapping);
    if (is_same_path(file->path, recorded))
        return false;
    /* A copy has a time of its own. It is compared with the original, if that is still there. */
    g_autofree char *path = original_path(mapping, sysroot);
    g_autoptr(ElfFile) original = elf_file_open(path, NULL);
    if (original && is_unchanged(original, mapping))
        return is_same_build(file, original);
    /* Of a deleted file, all that is known is that it is not the one that took its place. */
    if (was_deleted(mapping))
        return !original || !(is_same_path(file->path, path) || is_same_build(file, original));
    return file->size == mapping->file_size;
}

static bool has_same_name(const char *first, const struct mapping *mapping)
{
    g_autofree char *second = mapped_path(mapping);
    g_autofree char *first_name = g_path_get_basename(first);
    g_autofree char *second_name = g_path_get_basename(second);
    return g_str_equal(first_name, second_name);
}

char *link_in_command(const char *program, const char *command)
{
    g_autofree char *first_word = g_strndup(command, strcspn(command, " "));
    g_autofree char *name = g_path_get_basename(first_word), *folder = g_path_get_dirname(program);
    g_autofree char *link = g_build_filename(folder, name, NULL);
    bool says_more = !g_str_has_prefix(program, link); /* python3 says less than python3.11 */
    return says_more && is_same_path(link, program) ? g_steal_pointer(&link) : NULL;
}

static char *describe_mismatch(const ElfFile *file, const struct mapping *mapping)
{
    if (was_deleted(mapping) && !*mapping->build_id)
        return g_strdup_printf("%s replaced the profiled file while the program ran, so its names "
                               "are not used; " ADVICE,
                               file->path);
    g_autofree char *evidence =
        *mapping->build_id ? g_strdup_printf("build id %.12s, now %.12s", mapping->build_id,
                                             *file->build_id ? file->build_id : "none")
                           : g_strdup("it has no build id, and its size or time differs");
    if (has_same_name(file->path, mapping))
        return g_strdup_printf("%s was rebuilt after this profile (%s), so its names are not "
                               "used; " ADVICE,
                               file->path, evidence);
    return g_strdup_printf("%s was rebuilt, or is not the profiled %s (%s), so its names are not "
                           "used; " ADVICE,
                           file->path, mapping->path, evidence);
}

typedef bool binary_test(const ElfFile *binary, const struct mapping *mapping, const char *sysroot);

static bool is_that_build(const ElfFile *binary, const struct mapping *mapping, const char *sysroot)
{
    if (*mapping->build_id)
        return g_str_equal(binary->build_id, mapping->build_id);
    g_autofree char *path = original_path(mapping, sysroot);
    g_autoptr(ElfFile) original = mapping_has_file(mapping) ? elf_file_open(path, NULL) : NULL;
    return original && is_unchanged(original, mapping) && is_same_build(binary, original);
}

static bool has_that_name(const ElfFile *binary, const struct mapping *mapping,
                          const char *sysroot G_GNUC_UNUSED)
{
    return has_same_name(binary->path, mapping);
}

static bool is_also_a_program(const ElfFile *binary, const struct mapping *mapping,
                              const char *sysroot G_GNUC_UNUSED)
{
    /* A profile with no list of mappings does not say what kind of file it is from. */
    return (binary->is_program || !*mapping->path) && (mapping->is_program || mapping->index == 0);
}

static bool have_one_path(const GPtrArray *mappings)
{
    const struct mapping *const *all = (const struct mapping *const *)mappings->pdata;
    for (guint i = 1; i < mappings->len; i++) {
        if (all[i]->path != all[0]->path)
            return false;
    }
    return true;
}

GPtrArray *match_binary(const ElfFile *binary, const GPtrArray *mappings,
                        const struct symbolize_options *options)
{
    static binary_test *const tests[] = {is_that_build, has_that_name, is_also_a_program};
    GPtrArray *matches = g_ptr_array_new();
    for (size_t test = 0; test < G_N_ELEMENTS(tests) && matches->len == 0; test++) {
        for (guint i = 0; i < mappings->len; i++) {
            if (tests[test](binary, mappings->pdata[i], options->sysroot))
                g_ptr_array_add(matches, mappings->pdata[i]);
        }
        /* Among several files, only the build can say which is meant. */
        if (tests[test] != is_that_build && !have_one_path(matches))
            g_ptr_array_set_size(matches, 0);
    }
    if (matches->len == 0 && mappings->len > 0)
        warn_user("%s matches no program or library in the profile, so its names are not used",
                  binary->path);
    return matches;
}

/* The layouts are Go pprof's. */
static void add_binary_path(GPtrArray *paths, const char *folder, const struct mapping *mapping)
{
    if (is_build_id(mapping->build_id)) {
        g_autofree char *by_id = g_build_filename(folder, mapping->build_id, NULL);
        g_autoptr(GDir) listing = g_dir_open(by_id, 0, NULL);
        for (const char *name; listing && (name = g_dir_read_name(listing));)
            g_ptr_array_add(paths, g_build_filename(by_id, name, NULL));
    }
    g_autofree char *path = mapped_path(mapping), *name = g_path_get_basename(path);
    g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    g_ptr_array_add(paths, g_build_filename(folder, path, NULL));
}

static GPtrArray *candidate_paths(const struct mapping *mapping, const char *binary,
                                  const char *sysroot)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    if (binary)
        g_ptr_array_add(paths, g_strdup(binary));
    g_auto(GStrv) folders = binary_path_folders();
    for (char **folder = folders; *folder; folder++)
        add_binary_path(paths, *folder, mapping);
    /* This machine's file may stand in for another machine's only if a build id shows that they are
     * the same. */
    bool is_vdso = g_str_equal(mapping->path, VDSO_PATH);
    if (sysroot && !is_vdso)
        g_ptr_array_add(paths, original_path(mapping, sysroot));
    if (*mapping->build_id || (!sysroot && !is_vdso))
        g_ptr_array_add(paths, mapped_path(mapping));
    /* perf record keeps a copy of each file that it took a sample in. */
    if (is_build_id(mapping->build_id))
        g_ptr_array_add(paths, g_strdup_printf("%s/.debug/.build-id/%.2s/%s/%s", g_get_home_dir(),
                                               mapping->build_id, mapping->build_id + 2,
                                               is_vdso ? "vdso" : "elf"));
    return paths;
}

static int debug_level(const ElfFile *file)
{
    return !file ? -1 : 2 * elf_file_has_dwarf(file) + !!elf_file_section(file, ".symtab", NULL);
}

struct copies {
    ElfFile *code, *symbols;
};

/* Takes over `file`, and keeps it if it adds something. */
static void add_copy(struct copies *copies, ElfFile *file)
{
    const ElfFile *first = copies->code ?: copies->symbols;
    bool belongs = file && (!first || is_same_build(first, file));
    if (belongs && !copies->code && file->has_code) {
        copies->code = file;
    } else if (belongs &&
               debug_level(file) > MAX(debug_level(copies->code), debug_level(copies->symbols))) {
        elf_file_free(copies->symbols);
        copies->symbols = file;
    } else {
        elf_file_free(file);
    }
}

Module *open_module(const struct mapping *mapping, bool is_binary,
                    const struct symbolize_options *options, char **warning)
{
    struct copies copies = {0};
    g_autofree char *mismatch = NULL;
    bool is_binary_refused = false;
    g_autoptr(GPtrArray) paths =
        candidate_paths(mapping, is_binary ? options->binary : NULL, options->sysroot);
    for (guint i = 0; i < paths->len; i++) {
        g_autoptr(ElfFile) file = elf_file_open(paths->pdata[i], NULL);
        if (!file)
            continue;
        bool is_vdso = g_str_equal(file->path, VDSO_PATH);
        if ((options->force && !is_vdso) || is_right_file(file, mapping, options->sysroot)) {
            add_copy(&copies, g_steal_pointer(&file));
        } else if (!mismatch && !is_vdso) {
            mismatch = describe_mismatch(file, mapping);
            is_binary_refused = is_binary && i == 0;
        }
    }
    /* An upgrade replaces the file at its own path, and a running container's files end with it.
     * Other copies are the user's to look after. */
    bool is_container = options->sysroot && g_str_has_prefix(options->sysroot, "/proc/");
    g_autofree char *own_path = original_path(mapping, is_container ? options->sysroot : NULL);
    bool is_original = copies.code && !options->force && g_str_equal(copies.code->path, own_path);
    if (!copies.code) {
        add_copy(&copies, open_kept_build(mapping, KEPT_CODE));
        add_copy(&copies, open_kept_build(mapping, KEPT_SYMBOLS));
    }
    if (!copies.code)
        add_copy(&copies, debuginfod_fetch(mapping->build_id, DEBUGINFOD_EXECUTABLE));
    if (!copies.code && !copies.symbols)
        copies.symbols = find_debug_file_by_id(mapping->build_id, options->sysroot)
                             ?: debuginfod_fetch(mapping->build_id, DEBUGINFOD_DEBUG_FILE);
    if (!copies.code)
        copies.code = g_steal_pointer(&copies.symbols);

    if (!copies.code || is_binary_refused)
        *warning = g_steal_pointer(&mismatch);
    if (!copies.code)
        return NULL;
    Module *module =
        module_new(copies.code, copies.symbols, options->sysroot, options->needs_lines);
    if (is_original && !options->keeps_no_builds) {
        keep_build(mapping, KEPT_CODE, module_code(module));
        keep_build(mapping, KEPT_SYMBOLS, module_symbols(module));
    }
    return module;
}
