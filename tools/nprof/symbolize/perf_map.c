#include "symbolize/perf_map.h"

#include "profile/diagnostics.h"
#include "profile/search.h"
#include "symbolize/binaries.h"

#include <sys/stat.h>
#include <unistd.h>

/* V8 never removes a line, and reaches hundreds of megabytes in a server that has run for days. */
enum {
    MAX_MAP_SIZE = 1024 * 1024 * 1024
};

struct generated_code {
    uint64_t address; /* first, for compare_addresses() */
    struct location *location;
    const char *name;
};

static char *read_map(const char *path)
{
    struct stat status;
    if (lstat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    /* Anyone can write in /tmp. The rule is perf's, except that root may read anyone's. */
    if (geteuid() != 0 && status.st_uid != 0 && status.st_uid != geteuid()) {
        warn_user("%s belongs to another user, so its names are not used", path);
        return NULL;
    }
    if (status.st_size > MAX_MAP_SIZE) {
        warn_user("%s is over the limit of 1 GiB, so its names are not used", path);
        return NULL;
    }
    char *text = NULL;
    g_autoptr(GError) error = NULL;
    if (!g_file_get_contents(path, &text, NULL, &error))
        warn_user("%s", error->message);
    return text;
}

/* A line is "START SIZE NAME", in hexadecimal. Memory gets reused, and the later line wins. */
static void apply_line(char *line, GArray *code)
{
    char *size_text, *name;
    uint64_t start = g_ascii_strtoull(line, &size_text, 16);
    uint64_t size = g_ascii_strtoull(size_text, &name, 16);
    if (size_text == line || name == size_text || !g_ascii_isspace(*name) || !*g_strstrip(name))
        return;
    struct generated_code *all = (struct generated_code *)code->data;
    for (size_t i = count_addresses_below(all, code->len, sizeof *all, start);
         i < code->len && all[i].address - start < size; i++)
        all[i].name = name;
}

static void name_code(Profile *profile, GArray *code, int64_t process_id, const char *sysroot)
{
    g_autofree char *path =
        g_strdup_printf("%s/tmp/perf-%" G_GINT64_FORMAT ".map", sysroot ?: "", process_id);
    g_autofree char *text = read_map(path);
    if (!text)
        return;

    g_array_sort(code, compare_addresses);
    for (char *rest = text; rest;)
        apply_line(strsep(&rest, "\r\n"), code);
    for (guint i = 0; i < code->len; i++) {
        struct generated_code *entry = &g_array_index(code, struct generated_code, i);
        if (!entry->name)
            continue;
        /* With no system name, it is not taken for C++ and shortened. */
        struct line line = {
            .function = profile_intern_function(profile, &(struct function){.name = entry->name})};
        profile_set_lines(profile, entry->location, &line, 1);
    }
}

void apply_perf_map(Profile *profile, const char *sysroot)
{
    g_autoptr(GHashTable) code_of_process =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, (GDestroyNotify)g_array_unref);
    for (guint i = 0; i < profile->locations->len; i++) {
        struct location *location = profile->locations->pdata[i];
        struct mapping *mapping = location->mapping;
        int64_t *process_id =
            mapping && mapping->process_id ? &mapping->process_id : &profile->process_id;
        if (!*process_id || location->line_count || (mapping && mapping_has_file(mapping)))
            continue;
        GArray *code = g_hash_table_lookup(code_of_process, process_id);
        if (!code) {
            code = g_array_new(false, false, sizeof(struct generated_code));
            g_hash_table_insert(code_of_process, process_id, code);
        }
        struct generated_code entry = {location->address, location, NULL};
        g_array_append_val(code, entry);
    }
    GHashTableIter processes;
    g_hash_table_iter_init(&processes, code_of_process);
    for (void *process_id, *code; g_hash_table_iter_next(&processes, &process_id, &code);)
        name_code(profile, code, *(int64_t *)process_id, sysroot);
}
