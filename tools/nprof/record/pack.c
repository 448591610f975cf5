#include "record/pack.h"

#include "format/profile_format.h"
#include "load/recorded_files.h"
#include "profile/locks.h"
#include "read/cpu/cpu.h"
#include "read/read.h"
#include "report/export/exports.h"
#include "report/memory_file.h"
#include "transform/locks/lock_names.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <unistd.h>

enum {
    /* A script often signals its servers, and exits without waiting for them. */
    WAIT_ROUNDS = 10,
    ROUND_MICROSECONDS = 30 * 1000,
    NAMES_NOTE_BYTES = 256 * 1024,
    LOCATIONS_PER_SAMPLE = 1024,
};

/* A file in the library's format, taken apart. Its parts lie in `bytes`. */
typedef struct raw_file {
    char *bytes;
    size_t size;
    size_t records_end; /* where the padding or the trailer begins */
    size_t trailer_start;
    bool has_samples;
} RawFile;

static void raw_file_deinit(RawFile *file)
{
    g_free(file->bytes);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RawFile, raw_file_deinit)

static bool raw_file_init(RawFile *file, const char *path, GError **error)
{
    if (!g_file_get_contents(path, &file->bytes, &file->size, error))
        return false;
    const uint8_t *start = (const uint8_t *)file->bytes;
    struct words words, body;
    bool is_known = cpu_find_layout(&(struct source){.data = start, .size = file->size}, &words);
    for (uint64_t count; is_known && cpu_take_record(&words, &count, &body);) {
        if (cpu_is_trailer(count, &body))
            return true;
        file->has_samples |= count > 0;
        file->trailer_start = words.data - start;
        if (count > 0 || words_at(&body, 0) != (FORMAT_TAG | FORMAT_PADDING))
            file->records_end = file->trailer_start;
    }
    return fail(error, "%s is cut short", path);
}

bool append_record(const char *path, const uint64_t *words, size_t count, GError **error)
{
    g_auto(RawFile) raw = {0};
    if (!raw_file_init(&raw, path, error))
        return false;
    g_autoptr(GByteArray) file = g_byte_array_new();
    g_byte_array_append(file, (const uint8_t *)raw.bytes, raw.records_end);
    g_byte_array_append(file, (const uint8_t *)words, count * sizeof *words);
    g_byte_array_append(file, (const uint8_t *)raw.bytes + raw.trailer_start,
                        raw.size - raw.trailer_start);
    /* In place, which keeps its owner, its mode and any link to it. */
    return g_file_set_contents_full(path, (const char *)file->data, file->len,
                                    G_FILE_SET_CONTENTS_NONE, 0600, error);
}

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

static GBytes *encode(const Profile *profile, uint64_t run_id)
{
    g_auto(MemoryFile) memory;
    write_run_as_proto(profile, run_id, memory_file_init(&memory));
    if (!memory_file_finish(&memory, NULL))
        g_error("out of memory");
    return g_bytes_new_take(g_steal_pointer(&memory.bytes), memory.size);
}

/* A sample with no stack for each lock, with its two labels. */
static void add_lock_names(Profile *names, const Profile *profile)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (size_t index = 0; index < profile->samples->len; index++) {
        const struct label_set *labels = profile_sample(profile, index)->labels;
        const struct label *name = label_set_find(labels, LABEL_LOCK);
        const struct label *address = label_set_find(labels, LABEL_LOCK_ADDRESS);
        if (name && address && g_hash_table_add(seen, (void *)address->text))
            profile_add_sample(names, NULL, 0,
                               profile_intern_labels(names, (struct label[]){*name, *address}, 2),
                               (int64_t[]){1});
    }
}

/* A profile whose samples only list the addresses and the locks that have names. */
static GBytes *encode_names(const Profile *profile)
{
    g_autoptr(Profile) names = profile_new();
    profile_add_sample_type(names, "samples", "count");
    names->command = profile_intern(names, profile->command);
    for (size_t index = 0; index < profile->mappings->len; index++)
        profile_add_mapping(names, profile->mappings->pdata[index]);
    for (size_t index = 0; index < profile->locations->len; index++) {
        const struct location *location = profile->locations->pdata[index];
        if (location->address && location->line_count)
            profile_copy_lines(names, profile_add_location(names, NULL, location->address),
                               location);
    }
    struct location **all = (struct location **)names->locations->pdata;
    for (size_t first = 0; first < names->locations->len; first += LOCATIONS_PER_SAMPLE)
        profile_add_sample(names, all + first,
                           MIN(LOCATIONS_PER_SAMPLE, names->locations->len - first), NULL,
                           (int64_t[]){1});
    add_lock_names(names, profile);
    return encode(names, 0);
}

static GBytes *add_names(const RawFile *raw, const Profile *profile)
{
    g_autoptr(GBytes) names = encode_names(profile);
    size_t size;
    const uint8_t *bytes = g_bytes_get_data(names, &size);
    GByteArray *file = g_byte_array_new();
    g_byte_array_append(file, (const uint8_t *)raw->bytes, raw->records_end);
    for (size_t done = 0; done < size; done += NAMES_NOTE_BYTES) {
        static const uint8_t zeros[sizeof(uint64_t)];
        size_t length = MIN(size - done, NAMES_NOTE_BYTES), padding = -length % sizeof zeros;
        uint64_t head[] = {0, 2 + (length + padding) / sizeof zeros, FORMAT_TAG | FORMAT_NAMES,
                           length};
        g_byte_array_append(file, (const uint8_t *)head, sizeof head);
        g_byte_array_append(file, bytes + done, length);
        g_byte_array_append(file, zeros, padding);
    }
    g_byte_array_append(file, (const uint8_t *)raw->bytes + raw->trailer_start,
                        raw->size - raw->trailer_start);
    return g_byte_array_free_to_bytes(file);
}

/* The one of `paths` that has samples, or the first if none has; NULL if several have. */
static const char *find_only_process(const GPtrArray *paths)
{
    const char *only = NULL;
    for (size_t index = 0; index < paths->len; index++) {
        g_auto(RawFile) raw = {0};
        if (!raw_file_init(&raw, paths->pdata[index], NULL) || (raw.has_samples && only))
            return NULL;
        only = raw.has_samples ? paths->pdata[index] : only;
    }
    return only ?: paths->pdata[0];
}

GBytes *pack_run(const GPtrArray *files, const char *sysroot, Profile **sum, GError **error)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    for (size_t index = 0; index < files->len; index++)
        g_ptr_array_add(paths, ((struct recorded_file *)files->pdata[index])->path);
    const char *only = find_only_process(paths);
    Profile *profile = *sum = only ? read_profiles(&only, 1, error)
                                   : read_profiles((const char **)paths->pdata, paths->len, error);
    if (!profile ||
        !symbolize_with_locks(
            profile, &(struct symbolize_options){.sysroot = sysroot, .needs_lines = true}, error))
        return NULL;
    if (!only)
        return encode(profile, ((struct recorded_file *)files->pdata[0])->origin.run_id);

    g_autoptr(Profile) wrapper =
        only != paths->pdata[0] ? read_profiles((const char **)paths->pdata, 1, NULL) : NULL;
    if (wrapper)
        profile->command = profile_intern(profile, wrapper->command);
    g_auto(RawFile) raw = {0};
    return raw_file_init(&raw, only, error) ? add_names(&raw, profile) : NULL;
}
