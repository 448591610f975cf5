#include "symbolize/debug_files.h"

#include "profile/build_id.h"
#include "symbolize/debuginfod.h"

#include <elfutils/libdwelf.h>
#include <libdeflate.h>
#include <lzma.h>

#define DEBUG_FOLDER "/usr/lib/debug"

/* A browser's MiniDebugInfo unpacks to about 50 MB. */
enum {
    MAX_MINI_DEBUG_INFO_SIZE = 256 * 1024 * 1024
};

GStrv binary_path_folders(void)
{
    const char *setting = g_getenv("PPROF_BINARY_PATH");
    g_autofree char *standard = g_build_filename(g_get_home_dir(), "pprof", "binaries", NULL);
    return g_strsplit(setting && *setting ? setting : standard, ":", -1);
}

ElfFile *find_debug_file_by_id(const char *build_id, const char *sysroot)
{
    if (!is_build_id(build_id))
        return NULL;
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    if (sysroot)
        g_ptr_array_add(folders, g_build_filename(sysroot, DEBUG_FOLDER, ".build-id", NULL));
    g_ptr_array_add(folders, g_build_filename(DEBUG_FOLDER, ".build-id", NULL));
    g_auto(GStrv) binary_path = binary_path_folders();
    for (char **folder = binary_path; *folder; folder++) {
        g_ptr_array_add(folders, g_build_filename(*folder, ".build-id", NULL));
        g_ptr_array_add(folders, g_strdup(*folder));
    }
    ElfFile *file = NULL;
    for (guint i = 0; i < folders->len && !file; i++) {
        g_autofree char *path =
            g_strdup_printf("%s/%.2s/%s.debug", (char *)folders->pdata[i], build_id, build_id + 2);
        file = elf_file_open_with_id(path, build_id);
    }
    return file;
}

/* Links are relative to where the file really is. */
static char *real_folder(const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    return g_path_get_dirname(real ?: path);
}

static bool has_checksum(const ElfFile *file, uint32_t checksum)
{
    size_t size = 0;
    const char *bytes = elf_rawfile(file->elf, &size);
    return libdeflate_crc32(0, (const uint8_t *)bytes, size) == checksum;
}

ElfFile *find_debug_file_by_link(const ElfFile *file, const char *sysroot)
{
    GElf_Word checksum;
    const char *name = dwelf_elf_gnu_debuglink(file->elf, &checksum);
    if (!name)
        return NULL;
    g_autofree char *folder = real_folder(file->path);
    g_autofree char *root = sysroot ? realpath(sysroot, NULL) : NULL;
    bool is_in_root = root && g_str_has_prefix(folder, root);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    g_ptr_array_add(paths, g_build_filename(folder, ".debug", name, NULL));
    g_ptr_array_add(paths, g_build_filename(is_in_root ? root : "/", DEBUG_FOLDER,
                                            folder + (is_in_root ? strlen(root) : 0), name, NULL));
    g_auto(GStrv) binary_path = binary_path_folders();
    for (char **other = binary_path; *other; other++)
        g_ptr_array_add(paths, g_build_filename(*other, name, NULL));

    for (guint i = 0; i < paths->len; i++) {
        g_autoptr(ElfFile) found = elf_file_open_with_id(paths->pdata[i], file->build_id);
        /* A link may have the module's own name, and so lead back to the module. */
        if (found && found->size != file->size &&
            (*file->build_id || has_checksum(found, checksum)))
            return g_steal_pointer(&found);
    }
    return NULL;
}

ElfFile *find_shared_debug_file(const ElfFile *file, const char *sysroot)
{
    /* The section holds a path, a zero byte and a build id. */
    Elf_Data *link = elf_file_section_contents(file, ".gnu_debugaltlink");
    size_t length = link ? strnlen(link->d_buf, link->d_size) : 0;
    if (!link || length == link->d_size)
        return NULL;
    const char *name = link->d_buf;
    g_autofree char *build_id = build_id_text(name + length + 1, link->d_size - length - 1);
    g_autofree char *folder = real_folder(file->path);
    g_autofree char *path =
        g_build_filename(g_path_is_absolute(name) ? sysroot ?: "/" : folder, name, NULL);
    return elf_file_open_with_id(path, build_id)
               ?: elf_file_open_with_id(name, build_id)
               ?: find_debug_file_by_id(build_id, sysroot)
               ?: debuginfod_fetch(build_id, DEBUGINFOD_DEBUG_FILE);
}

ElfFile *open_mini_debug_info(const ElfFile *file)
{
    Elf_Data *packed = elf_file_section_contents(file, ".gnu_debugdata");
    /* Memory is taken only for the pages that get written. */
    g_autofree uint8_t *image = packed ? g_try_malloc(MAX_MINI_DEBUG_INFO_SIZE) : NULL;
    uint64_t memory_limit = MAX_MINI_DEBUG_INFO_SIZE;
    size_t consumed = 0, size = 0;
    if (!image ||
        lzma_stream_buffer_decode(&memory_limit, 0, NULL, packed->d_buf, &consumed, packed->d_size,
                                  image, &size, MAX_MINI_DEBUG_INFO_SIZE) != LZMA_OK)
        return NULL;
    return elf_file_from_memory(file->path, g_realloc(g_steal_pointer(&image), size), size);
}
