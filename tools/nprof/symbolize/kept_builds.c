#include "symbolize/kept_builds.h"

#include "symbolize/binaries.h"
#include "symbolize/cache.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <sys/sendfile.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    MAX_TOTAL_SIZE = 1 << 30,
    MAX_FILE_SIZE = MAX_TOTAL_SIZE / 2,
    /* A copy takes at most this part of the disk's free space. */
    FREE_SPACE_DIVISOR = 20,
};

static atomic_bool has_added;

static char *builds_folder(void)
{
    return g_build_filename(g_get_user_cache_dir(), "nprof", "builds", NULL);
}

/* NULL unless the profile says exactly which file it was. */
static char *path_of_copy(const struct mapping *mapping, enum kept_part part)
{
    bool is_gone = g_str_has_suffix(mapping->path, DELETED_SUFFIX);
    if (!*mapping->build_id && (!mapping->file_size || is_gone))
        return NULL;
    g_autofree char *path = mapped_path(mapping), *folder = builds_folder();
    g_autofree char *key = *mapping->build_id
                               ? g_strconcat(path, " ", mapping->build_id, NULL)
                               : g_strdup_printf("%s %" PRId64 " %" PRId64, path,
                                                 mapping->file_size, mapping->file_modified);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA1, key, -1);
    return g_strconcat(folder, "/", digest, part == KEPT_SYMBOLS ? ".debug" : "", NULL);
}

/* A copy has the time of its original, which source files are compared with. So its last use is
 * its time of access. Returns whether it exists. */
static bool mark_as_used(const char *path)
{
    const struct timespec times[] = {{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_OMIT}};
    return utimensat(AT_FDCWD, path, times, 0) == 0;
}

static bool copy_contents(const ElfFile *file, int copy)
{
    off_t offset = 0;
    while (offset < file->size &&
           sendfile(copy, file->descriptor, &offset, file->size - offset) > 0)
        continue;
    /* A linker may have begun to write over the original. */
    struct stat now;
    if (offset != file->size || fstat(file->descriptor, &now) != 0 ||
        now.st_mtim.tv_sec * BILLION + now.st_mtim.tv_nsec != file->modified)
        return false;
    return futimens(copy, (struct timespec[]){{.tv_nsec = UTIME_NOW}, now.st_mtim}) == 0;
}

void keep_build(const struct mapping *mapping, enum kept_part part, const ElfFile *file)
{
    if (!file || !file->size || file->size > MAX_FILE_SIZE)
        return;
    g_autofree char *path = path_of_copy(mapping, part), *folder = builds_folder();
    struct statvfs disk;
    if (!path || mark_as_used(path) || g_mkdir_with_parents(folder, 0700) != 0 ||
        statvfs(folder, &disk) != 0 ||
        (uint64_t)file->size > disk.f_bavail * disk.f_frsize / FREE_SPACE_DIVISOR)
        return;
    g_autofree char *temporary = g_strconcat(path, ".XXXXXX", NULL);
    int copy = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, 0600);
    if (copy < 0)
        return;
    bool is_whole = copy_contents(file, copy);
    if (close(copy) == 0 && is_whole && rename(temporary, path) == 0)
        has_added = true;
    else
        g_unlink(temporary);
}

ElfFile *open_kept_build(const struct mapping *mapping, enum kept_part part)
{
    g_autofree char *path = path_of_copy(mapping, part);
    if (!path)
        return NULL;
    mark_as_used(path);
    return elf_file_open_with_id(path, mapping->build_id);
}

void trim_kept_builds(void)
{
    g_autofree char *folder = builds_folder();
    if (atomic_exchange(&has_added, false))
        trim_folder(folder, MAX_TOTAL_SIZE);
}
