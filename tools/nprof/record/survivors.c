#include "record/survivors.h"

#include "format/run_path.h"
#include "load/recorded_files.h"
#include "record/raw_file.h"
#include "record/target/target.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <unistd.h>

enum {
    /* A script often signals its servers, and exits without waiting for them. */
    WAIT_ROUNDS = 10,
    ROUND_MICROSECONDS = 30 * 1000,
    START_TIME_FIELD = 22,
};

static bool is_alive(int64_t process_id)
{
    g_autofree char *path = g_strdup_printf("/proc/%" PRId64 "/status", process_id);
    g_autofree char *status = NULL;
    /* Once its first thread has ended, a process looks like a zombie however many are left. */
    return g_file_get_contents(path, &status, NULL, NULL) &&
           !(strstr(status, "\nState:\tZ") && strstr(status, "\nThreads:\t1\n"));
}

/* The first process holds a lock, where the file system has them. Every writer
 * removes the padding as it ends. */
static bool is_being_written(const struct recorded_file *file)
{
    int descriptor = open(file->path, O_RDONLY | O_CLOEXEC);
    bool is_locked = flock(descriptor, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    close(descriptor);
    g_auto(RawFile) raw = {0};
    return is_locked ||
           (is_alive(file->origin.process_id) &&
            (!raw_file_init(&raw, file->path, NULL) || raw.records_end < raw.trailer_start));
}

void separate_running(GPtrArray *files, GPtrArray *running)
{
    int rounds = 0;
    for (guint index = 0; index < files->len;) {
        const struct recorded_file *file = files->pdata[index];
        if (is_being_written(file) && rounds < WAIT_ROUNDS) {
            rounds++;
            g_usleep(ROUND_MICROSECONDS);
        } else if (is_being_written(file)) {
            g_ptr_array_add(running, g_ptr_array_remove_index(files, index));
        } else if (access(file->path, F_OK) != 0) {
            g_ptr_array_remove_index(files, index); /* it ended with no sample */
        } else {
            index++;
        }
    }
}

static bool has_environment_of_run(pid_t id, uint64_t run_id)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/environ", id), *entries = NULL;
    size_t size;
    if (!g_file_get_contents(path, &entries, &size, NULL))
        return false;
    bool is_in_run = false;
    for (char *entry = entries, *next; entry < entries + size; entry = next) {
        next = entry + strlen(entry) + 1;
        if (g_str_has_prefix(entry, "CPUPROFILESIGNAL="))
            return false; /* it records only when told to */
        is_in_run |= g_str_has_prefix(entry, "CPUPROFILE=") && run_path_unmark(entry).id == run_id;
    }
    return is_in_run;
}

static bool has_library(pid_t id)
{
    g_autofree char *maps = proc_read(id, "maps");
    return strstr(maps, "/libnprof.so");
}

/* The ids by which they know themselves, as a set. */
static GHashTable *find_processes(uint64_t run_id)
{
    GHashTable *ids = g_hash_table_new(NULL, NULL);
    uint64_t own_start = proc_stat_field(getpid(), START_TIME_FIELD);
    g_autoptr(GDir) folder = g_dir_open("/proc", 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        pid_t id = (pid_t)g_ascii_strtoll(name, NULL, 10);
        /* Older ones are left alone: to read the memory of a process that hangs is to hang too. */
        if (!id || proc_stat_field(id, START_TIME_FIELD) < own_start ||
            !has_environment_of_run(id, run_id) || !has_library(id))
            continue;
        g_autofree char *status = proc_read(id, "status");
        if (*status)
            g_hash_table_add(ids, GINT_TO_POINTER(proc_inner_id(status)));
    }
    return ids;
}

static void add_coming_files(GPtrArray *paths, const char *path, uint64_t run_id)
{
    g_autoptr(GHashTable) ids = find_processes(run_id);
    if (!g_hash_table_size(ids))
        return;
    g_autoptr(FileIndex) index = file_index_new();
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    file_index_find_run(index, path, run_id, ORIGIN_TIME, files);
    for (guint each = 0; each < files->len; each++) {
        const struct recorded_file *file = files->pdata[each];
        g_hash_table_remove(ids, GINT_TO_POINTER(file->origin.process_id));
    }
    g_autoptr(GList) rest = g_hash_table_get_keys(ids);
    for (const GList *id = rest; id; id = id->next)
        g_ptr_array_add(paths, g_strdup_printf("%s_%d", path, GPOINTER_TO_INT(id->data)));
}

GPtrArray *list_coming_files(const char *path, uint64_t run_id)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (int round = 0;; round++) {
        add_coming_files(paths, path, run_id);
        if (!paths->len || round == WAIT_ROUNDS)
            return paths;
        g_ptr_array_set_size(paths, 0);
        g_usleep(ROUND_MICROSECONDS);
    }
}
