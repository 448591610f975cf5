#include "record/pack.h"

#include "format/profile_format.h"
#include "load/recorded_files.h"
#include "profile/locks.h"
#include "read/read.h"
#include "record/raw_file.h"
#include "report/export/exports.h"
#include "report/memory_file.h"
#include "transform/locks/lock_names.h"

enum {
    NAMES_NOTE_BYTES = 256 * 1024,
    LOCATIONS_PER_SAMPLE = 1024,
};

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
