#include "record/target/target.h"

#include "profile/diagnostics.h"
#include "record/target/rights.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    CACHED_PAGE = 4096
};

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
    target->command = proc_command(target->live_thread);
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

char *target_root(const Target *target)
{
    g_autofree char *root = g_strdup_printf("/proc/%d/root", target->live_thread);
    g_autofree char *folder = g_file_read_link(root, NULL);
    return proc_shares_our_mounts(target->live_thread) && g_strcmp0(folder, "/") == 0
               ? NULL
               : g_steal_pointer(&root);
}
