#include "profiler/live/folder_listing.h"

#include "base/file.h"
#include "base/text.h"
#include "format/profile_format.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/file.h>

/* No dump takes this long to write. */
#define LEFTOVER_AGE (60 * SECOND)

enum {
    BLOCK_SIZE = 512 /* of st_blocks */
};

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

bool folder_remove_profile(const struct live_folder *folder, const char *id)
{
    char path[PATH_MAX];
    live_folder_join(folder, id, path);
    int file = file_open(path, O_RDONLY | O_NOFOLLOW);
    if (file < 0)
        return file == -ENOENT;
    /* Writers hold a lock. */
    bool is_free =
        holds_profile(file) && system_call(SYS_flock, file, LOCK_SH | LOCK_NB) != -EWOULDBLOCK;
    long result = is_free ? system_call(SYS_unlinkat, AT_FDCWD, path, 0) : -EBUSY;
    file_close(file);
    return result == 0 || result == -ENOENT;
}

/* A process that is killed while it writes a heap dump leaves ID.PID.tmp. */
static bool read_temporary_name(const char *file, struct live_name *name)
{
    const char *suffix = strrchr(file, '.');
    const char *process = suffix ? memrchr(file, '.', suffix - file) : NULL;
    if (!process || strcmp(suffix, ".tmp") != 0)
        return false;
    char id[LIVE_NAME_SIZE];
    struct text text = TEXT_IN(id);
    text_add_bytes(&text, file, process++ - file);
    uint64_t number;
    return live_name_read(id, name) && text_read_number(&process, 10, &number) &&
           process == suffix && number == name->process_id;
}

static void visit(const struct live_folder *folder, int directory, const char *file,
                  struct folder_listing *listing)
{
    struct live_name name;
    struct stat status;
    bool is_profile = live_name_read(file, &name);
    if (!(is_profile || (listing->removes_leftovers && read_temporary_name(file, &name))) ||
        !link_status(directory, file, &status) || !S_ISREG(status.st_mode))
        return;
    int64_t modified = time_from_timespec(status.st_mtim);
    off_t on_disk = status.st_blocks * BLOCK_SIZE;
    if (!is_profile && modified < time_now(CLOCK_REALTIME) - LEFTOVER_AGE)
        folder_remove_profile(folder, file);
    if (is_profile &&
        buffer_reserve(&listing->entries, (listing->count + 1) * sizeof(struct folder_entry)))
        ((struct folder_entry *)listing->entries.data)[listing->count++] = (struct folder_entry){
            name, modified, status.st_size, on_disk > status.st_size ? on_disk : status.st_size};
}

void folder_listing_read(const struct live_folder *folder, struct folder_listing *listing)
{
    int directory =
        live_folder_is_trusted(folder) ? file_open(folder->path, O_RDONLY | O_DIRECTORY) : -1;
    if (directory < 0)
        return;
    _Alignas(struct dirent64) char block[4096] = {0};
    for (long size; (size = system_call(SYS_getdents64, directory, block, sizeof block)) > 0;) {
        for (const char *next = block; next < block + size;) {
            const struct dirent64 *file = (const void *)next;
            visit(folder, directory, file->d_name, listing);
            next += file->d_reclen;
        }
    }
    file_close(directory);
}

static bool is_older(const struct folder_entry *a, const struct folder_entry *b)
{
    return a->modified != b->modified ? a->modified < b->modified
                                      : a->name.start_time < b->name.start_time;
}

/* Shell's sort, with Gonnet's gaps. */
struct folder_entry *folder_listing_sort(struct folder_listing *listing)
{
    struct folder_entry *entries = listing->entries.data;
    for (size_t gap = listing->count; gap > 1;) {
        gap = gap < 5 ? 1 : gap * 5 / 11;
        for (size_t next = gap; next < listing->count; next++) {
            struct folder_entry entry = entries[next];
            size_t place = next;
            for (; place >= gap && is_older(&entry, &entries[place - gap]); place -= gap)
                entries[place] = entries[place - gap];
            entries[place] = entry;
        }
    }
    return entries;
}
