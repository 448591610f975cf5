#include "api/live_folder.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "record/profile_format.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum {
    MOST_DESCRIBED = 10000,
    LONGEST_DESCRIPTION = 2 * LIVE_NAME_SIZE + 128,
    BLOCK_SIZE = 512 /* of st_blocks */
};

struct entry {
    struct live_name name;
    int64_t modified;
    uint64_t size, room;
};

/* Not on the host's heap, which would keep the memory. */
struct listing {
    struct buffer entries;
    size_t count;
};

static bool link_status(int directory, const char *path, struct stat *status)
{
    *status = (struct stat){0};
    return system_call(SYS_newfstatat, directory, path, status, AT_SYMLINK_NOFOLLOW) == 0;
}

static bool is_trusted(const struct live_folder *folder)
{
    struct stat status;
    return !folder->is_private ||
           (link_status(AT_FDCWD, folder->path, &status) && S_ISDIR(status.st_mode) &&
            status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH)));
}

int live_folder_make(const struct live_folder *folder)
{
    char path[sizeof folder->path];
    long result = 0;
    for (size_t end = 1; folder->path[end - 1]; end++) {
        path[end - 1] = folder->path[end - 1];
        path[end] = '\0';
        if (!folder->path[end] || folder->path[end] == '/')
            result = system_call(SYS_mkdirat, AT_FDCWD, path, folder->is_private ? 0700 : 0777);
    }
    return result && result != -EEXIST ? -result : is_trusted(folder) ? 0 : EACCES;
}

void live_folder_join(const struct live_folder *folder, const char *id, char path[PATH_MAX])
{
    struct text text = text_in(path, PATH_MAX);
    text_add(&text, folder->path, "/", id);
}

bool live_folder_find(const struct live_folder *folder, const char *id, char path[PATH_MAX])
{
    struct live_name name;
    struct stat status;
    live_folder_join(folder, id, path);
    return live_name_read(id, &name) && is_trusted(folder) &&
           link_status(AT_FDCWD, path, &status) && S_ISREG(status.st_mode);
}

static int compare_ages(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    int64_t difference = a->modified != b->modified ? a->modified - b->modified
                                                    : a->name.start_time - b->name.start_time;
    return (difference > 0) - (difference < 0);
}

static struct listing list_profiles(const struct live_folder *folder)
{
    struct listing listing = {0};
    DIR *directory = is_trusted(folder) ? opendir(folder->path) : NULL;
    for (struct dirent *file; directory && (file = readdir(directory));) {
        struct live_name name;
        struct stat status;
        if (!live_name_read(file->d_name, &name) ||
            !link_status(dirfd(directory), file->d_name, &status) || !S_ISREG(status.st_mode) ||
            !buffer_reserve(&listing.entries, (listing.count + 1) * sizeof(struct entry)))
            continue;
        off_t on_disk = status.st_blocks * BLOCK_SIZE;
        ((struct entry *)listing.entries.data)[listing.count++] =
            (struct entry){name, time_from_timespec(status.st_mtim), status.st_size,
                           on_disk > status.st_size ? on_disk : status.st_size};
    }
    if (directory)
        closedir(directory);
    return listing;
}

static struct entry *oldest_first(struct listing *listing)
{
    if (listing->count)
        qsort(listing->entries.data, listing->count, sizeof(struct entry), compare_ages);
    return listing->entries.data;
}

static bool holds_profile(int file)
{
    static const char HEAP_START[] = "heap profile:";
    enum {
        TAG_POSITION = 7
    };
    uint64_t start[TAG_POSITION + 1] = {0};
    return system_call(SYS_pread64, file, start, sizeof start, 0) == 0 ||
           start[TAG_POSITION] == (FORMAT_TAG | FORMAT_PROCESS) ||
           memcmp(start, HEAP_START, strlen(HEAP_START)) == 0;
}

/* Returns whether it is gone; another process may have been quicker. Writers hold a lock. */
static bool remove_profile(const struct live_folder *folder, const struct live_name *name)
{
    char id[LIVE_NAME_SIZE], path[PATH_MAX];
    live_name_write(name, id);
    live_folder_join(folder, id, path);
    int file = file_open(path, O_RDONLY | O_NOFOLLOW);
    if (file < 0)
        return file == -ENOENT;
    bool is_free =
        holds_profile(file) && system_call(SYS_flock, file, LOCK_SH | LOCK_NB) != -EWOULDBLOCK;
    long result = is_free ? system_call(SYS_unlinkat, AT_FDCWD, path, 0) : -EBUSY;
    file_close(file);
    return result == 0 || result == -ENOENT;
}

void live_folder_trim(const struct live_folder *folder, int64_t spare_from)
{
    struct listing listing = list_profiles(folder);
    const struct entry *entries = listing.entries.data;
    uint64_t total = 0;
    for (size_t i = 0; i < listing.count; i++)
        total += entries[i].room;
    if (total > folder->max_size)
        oldest_first(&listing);
    for (size_t i = 0; i < listing.count && total > folder->max_size; i++) {
        const struct live_name *name = &entries[i].name;
        if (!(name->is_capture && name->start_time >= spare_from) && remove_profile(folder, name))
            total -= entries[i].room;
    }
    buffer_deinit(&listing.entries);
}

static void describe(struct text *text, const struct entry *entry)
{
    const struct live_name *name = &entry->name;
    char id[LIVE_NAME_SIZE];
    live_name_write(name, id);
    text_add(text, "{\"id\": \"", id, "\", \"kind\": \"", live_kind_names[name->kind],
             "\", \"continuous\": ", name->is_capture ? "false" : "true", ", \"program\": \"",
             name->program, "\", \"host\": \"", name->host, "\", \"pid\": ");
    text_add_decimal(text, name->process_id);
    text_add(text, ", \"start_ms\": ");
    text_add_decimal(text, name->start_time / MILLISECOND);
    text_add(text, ", \"size\": ");
    text_add_decimal(text, entry->size);
    text_add(text, "}");
}

char *live_folder_describe(const struct live_folder *folder)
{
    struct listing listing = list_profiles(folder);
    const struct entry *entries = oldest_first(&listing);
    size_t count = listing.count < MOST_DESCRIBED ? listing.count : MOST_DESCRIBED;
    size_t capacity = (count + 1) * LONGEST_DESCRIPTION;
    char *json = malloc(capacity);
    if (json) {
        struct text text = text_in(json, capacity);
        text_add(&text, "[");
        for (size_t i = 1; i <= count; i++) {
            text_add(&text, i > 1 ? ",\n" : "\n");
            describe(&text, &entries[listing.count - i]);
        }
        text_add(&text, "\n]\n");
    }
    buffer_deinit(&listing.entries);
    return json;
}
