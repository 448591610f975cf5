#include "record/target/target.h"

#include "format/command_line.h"
#include "profile/diagnostics.h"
#include "record/target/rights.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    CACHED_PAGE = 4096
};

static char *read_text(pid_t thread, const char *name, size_t *length)
{
    /* Without "task", some files would describe the whole process. */
    g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/%s", thread, thread, name);
    char *text;
    *length = 0;
    return g_file_get_contents(path, &text, length, NULL) ? text : g_strdup("");
}

char *proc_read(pid_t thread, const char *name)
{
    size_t length;
    return read_text(thread, name, &length);
}

static const char *find_value(const char *text, const char *key)
{
    g_autofree char *heading = g_strconcat("\n", key, ":", NULL);
    const char *line = strstr(text, heading);
    return line ? line + strlen(heading) : "";
}

uint64_t proc_number(const char *text, const char *key, int base)
{
    uint64_t number = 0;
    for (char *next = (char *)find_value(text, key); *next == '\t' || *next == ' ';)
        if (g_ascii_isalnum(*++next))
            number = g_ascii_strtoull(next, &next, base);
    return number;
}

char proc_state(const char *status)
{
    const char *value = find_value(status, "State");
    char state = value[strspn(value, " \t")];
    return state == 'Z' || state == 'X' ? '\0' : state;
}

uint64_t proc_stat_field(pid_t thread, int field)
{
    g_autofree char *text = proc_read(thread, "stat");
    const char *place = strrchr(text, ')'); /* ends the second field, which may hold anything */
    for (int number = 2; place && number < field; number++)
        place = strchr(place + 1, ' ');
    return place ? g_ascii_strtoull(place, NULL, 10) : 0;
}

pid_t proc_inner_id(const char *status)
{
    /* Kernels before 4.1 do not say. */
    return (pid_t)(proc_number(status, "NSpid", 10) ?: proc_number(status, "Pid", 10));
}

static int compare_ids(const void *left, const void *right, void *main_thread)
{
    pid_t a = *(const pid_t *)left, b = *(const pid_t *)right, first = *(pid_t *)main_thread;
    return (a == first ? 0 : a) - (b == first ? 0 : b);
}

GArray *target_threads(const Target *target)
{
    GArray *ids = g_array_new(false, false, sizeof(pid_t));
    g_autofree char *path = g_strdup_printf("/proc/%d/task", target->id);
    g_autofree char *status = proc_read(target->id, "status");
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        pid_t id = (pid_t)g_ascii_strtoll(name, NULL, 10);
        if (id != target->id || proc_state(status))
            g_array_append_val(ids, id);
    }
    g_array_sort_with_data(ids, compare_ids, (void *)&target->id);
    return ids;
}

static char *read_command(pid_t thread)
{
    size_t length;
    g_autofree char *words = read_text(thread, "cmdline", &length);
    size_t capacity = 3 * length + 1; /* one letter may become *** */
    g_autofree char *line = g_malloc(capacity);
    command_line_mask_packed(line, capacity, words, length, ' ');
    return *g_strstrip(line) ? g_steal_pointer(&line) : g_strchomp(proc_read(thread, "comm"));
}

Target *target_open(pid_t id, GError **error)
{
    enum {
        FLAGS_FIELD = 9,
        IS_KERNEL_THREAD = 0x00200000
    };
    g_autofree char *status = proc_read(id, "status");
    g_autoptr(Target) target = g_new(Target, 1);
    *target = (Target){.id = (pid_t)proc_number(status, "Tgid", 10),
                       .memory = -1,
                       .pages = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    g_autoptr(GArray) threads = target_threads(target);
    if (!threads->len) {
        fail(error, target->id ? "process %d has ended" : "there is no process %d", id);
        return NULL;
    }
    if (target->id == getpid() || proc_stat_field(id, FLAGS_FIELD) & IS_KERNEL_THREAD) {
        fail(error, "process %d is %s", id,
             target->id == getpid() ? "this nprof" : "a thread of the kernel; use perf for it");
        return NULL;
    }
    target->live_thread = g_array_index(threads, pid_t, 0);
    target->command = read_command(target->live_thread);
    g_autofree char *path = g_strdup_printf("/proc/%d/mem", target->live_thread);
    target->memory = open(path, O_RDWR | O_CLOEXEC);
    if (target->memory < 0) {
        fail_for_rights(target->live_thread, errno, error);
        return NULL;
    }
    return g_steal_pointer(&target);
}

void target_free(Target *target)
{
    if (target->memory >= 0)
        close(target->memory);
    g_hash_table_unref(target->pages);
    g_free(target->command);
    g_free(target);
}

static const uint8_t *page_at(Target *target, uint64_t start)
{
    uint8_t *page = g_hash_table_lookup(target->pages, GSIZE_TO_POINTER(start));
    if (page)
        return page;
    g_autofree uint8_t *fresh = g_malloc(CACHED_PAGE);
    if (pread(target->memory, fresh, CACHED_PAGE, (off_t)start) != CACHED_PAGE)
        return NULL;
    g_hash_table_insert(target->pages, GSIZE_TO_POINTER(start), fresh);
    return g_steal_pointer(&fresh);
}

bool target_read(Target *target, uint64_t address, void *into, size_t size)
{
    for (size_t done = 0, part; done < size; done += part) {
        size_t offset = (address + done) % CACHED_PAGE;
        const uint8_t *page = page_at(target, address + done - offset);
        if (!page)
            return false;
        part = MIN(CACHED_PAGE - offset, size - done);
        memcpy((uint8_t *)into + done, page + offset, part);
    }
    return true;
}

uint64_t target_word(Target *target, uint64_t address)
{
    uint64_t word;
    return target_read(target, address, &word, sizeof word) ? word : 0;
}

void target_drop_cache(Target *target)
{
    g_hash_table_remove_all(target->pages);
}

bool target_write(Target *target, uint64_t address, const void *bytes, size_t size)
{
    return pwrite(target->memory, bytes, size, (off_t)address) == (ssize_t)size;
}

bool shares_our_mounts(pid_t thread)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/ns/mnt", thread);
    g_autofree char *theirs = g_file_read_link(link, NULL);
    g_autofree char *ours = g_file_read_link("/proc/self/ns/mnt", NULL);
    return g_strcmp0(theirs, ours) == 0;
}

char *target_root(const Target *target)
{
    g_autofree char *root = g_strdup_printf("/proc/%d/root", target->live_thread);
    g_autofree char *folder = g_file_read_link(root, NULL);
    return shares_our_mounts(target->live_thread) && g_strcmp0(folder, "/") == 0
               ? NULL
               : g_steal_pointer(&root);
}
