#include "record/target/images.h"

#include "profile/diagnostics.h"
#include "record/target/machine.h"
#include "symbolize/elf/unwind_ranges.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* A file's extent, if it must be copied from memory. */
#define LARGEST_COPY (UINT64_C(1) << 30)

/* A line of /proc/ID/maps. */
struct region {
    uint64_t start, limit, offset, inode;
    char rights[5];
    const char *path;
};

static GArray *parse_regions(char *text)
{
    GArray *regions = g_array_new(false, false, sizeof(struct region));
    for (char *line; (line = strsep(&text, "\n"));) {
        struct region region;
        int length = 0;
        /* NOLINTNEXTLINE(cert-err34-c): the kernel's numbers fit */
        sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64 " %n", &region.start,
               &region.limit, region.rights, &region.offset, &region.inode, &length);
        region.path = line + length;
        if (length && (region.inode || g_str_equal(region.path, VDSO_PATH)))
            g_array_append_val(regions, region);
    }
    return regions;
}

static ElfFile *open_if_mapped(const char *path, const struct region *region)
{
    struct stat status;
    return stat(path, &status) == 0 && status.st_ino == region->inode ? elf_file_open(path, NULL)
                                                                      : NULL;
}

static ElfFile *open_mapped_file(const Target *target, const struct region *region)
{
    pid_t id = target->live_thread;
    g_autofree char *inside = g_strdup_printf("/proc/%d/root%s", id, region->path);
    g_autofree char *program = g_strdup_printf("/proc/%d/exe", id);
    g_autofree char *link = g_strdup_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, id,
                                            region->start, region->limit);
    /* The last is for root alone. On some overlays, stat and the map disagree about inodes. */
    return open_if_mapped(region->path, region)
               ?: open_if_mapped(inside, region)
               ?: open_if_mapped(program, region)
               ?: elf_file_open(link, NULL)
               ?: elf_file_open(inside, NULL);
}

/* The vDSO is mapped whole. Of a deleted file this gives the unwind tables, but no sections. */
static ElfFile *copy_from_memory(Target *target, const struct region *regions, size_t count)
{
    size_t size = 0;
    for (const struct region *each = regions; each < regions + count; each++)
        size = MAX(size, each->offset + (each->limit - each->start));
    Elf64_Ehdr *header = size <= LARGEST_COPY ? g_malloc0(size) : NULL;
    if (!header)
        return NULL;
    for (const struct region *each = regions + count; each-- > regions;)
        if (each->rights[0] == 'r' && pread(target->memory, (char *)header + each->offset,
                                            each->limit - each->start, (off_t)each->start) < 0)
            break;
    if (regions->inode)
        header->e_shoff = header->e_shnum = header->e_shstrndx = 0;
    return elf_file_from_memory(regions->path, header, size);
}

static void free_image(void *pointer)
{
    struct image *image = pointer;
    elf_file_free(image->file);
    g_clear_pointer(&image->functions, g_array_unref);
    g_free(image->path);
    g_free(image);
}

/* A file that cannot be opened is taken to start at the nearest mapping of its first page. */
static ElfFile *copy_around(Target *target, const GArray *regions, size_t code)
{
    const struct region *all = (const struct region *)regions->data;
    size_t first = code, end = code + 1;
    while (first > 0 && all[first - 1].inode == all[code].inode && all[first].offset)
        first--;
    while (end < regions->len && all[end].inode == all[code].inode && all[end].offset)
        end++;
    char magic[SELFMAG];
    bool is_elf = target_read(target, all[first].start, magic, SELFMAG) &&
                  memcmp(magic, ELFMAG, SELFMAG) == 0;
    return is_elf ? copy_from_memory(target, &all[first], end - first) : NULL;
}

/* Where the file lies if a loader has mapped this code. A program may map a file a second time, as
 * data or, like V8, a part of its code; so its neighbours in the map prove nothing. */
static bool place_image(struct image *image, const GArray *regions, const struct region *code)
{
    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    const GElf_Phdr *all = (const GElf_Phdr *)image->file->segments->data;
    const GElf_Phdr *end = all + image->file->segments->len, *segment = all;
    while (segment < end &&
           !(segment->p_flags & PF_X && code->offset >= (segment->p_offset & -page) &&
             code->offset < segment->p_offset + segment->p_filesz))
        segment++;
    if (segment == end)
        return false;
    image->bias = (code->start - code->offset) - (segment->p_vaddr - segment->p_offset);
    image->start = image->bias + (all->p_vaddr & -page);
    image->limit = image->bias + end[-1].p_vaddr + end[-1].p_memsz;
    for (guint i = 0; i < regions->len; i++) {
        const struct region *region = &g_array_index(regions, struct region, i);
        if (region->start == image->start)
            return region->inode == code->inode;
    }
    return false;
}

static struct image *read_image(Target *target, const GArray *regions, size_t index)
{
    const struct region *code = &g_array_index(regions, struct region, index);
    ElfFile *opened = code->inode ? open_mapped_file(target, code) : NULL;
    g_autoptr(ElfFile) file = opened ?: copy_around(target, regions, index);
    struct image image = {
        .code = {.start = code->start, .limit = code->limit, .offset = code->offset},
        .file = file,
        .is_copy = !opened,
    };
    if (!file || !place_image(&image, regions, code))
        return NULL;
    image.path = g_strdup(code->path);
    image.file = g_steal_pointer(&file);
    return g_memdup2(&image, sizeof image);
}

GPtrArray *images_read(Target *target, GError **error)
{
    g_autofree char *text = proc_read(target->live_thread, "maps");
    g_autofree char *link = g_strdup_printf("/proc/%d/exe", target->live_thread);
    g_autofree char *program = g_file_read_link(link, NULL);
    g_autoptr(GArray) regions = parse_regions(text);
    g_autoptr(GPtrArray) images = g_ptr_array_new_with_free_func(free_image);
    uint64_t done = 0;
    for (guint i = 0; i < regions->len; i++) {
        const struct region *region = &g_array_index(regions, struct region, i);
        bool is_new_code = region->rights[2] == 'x' && region->start >= done;
        struct image *image = is_new_code ? read_image(target, regions, i) : NULL;
        if (!image)
            continue;
        g_ptr_array_add(images, image);
        done = image->limit;
        image->is_program = g_strcmp0(image->path, program) == 0;
        if (image->is_program && (image->file->header.e_machine != MACHINE_ELF_CODE ||
                                  image->file->header.e_ident[EI_CLASS] != ELFCLASS64)) {
            fail(error, "process %d is not a 64-bit " MACHINE_NAME " program", target->id);
            return NULL;
        }
    }
    return g_steal_pointer(&images);
}

struct image *images_at(const GPtrArray *images, uint64_t address)
{
    for (guint i = 0; i < images->len; i++) {
        struct image *image = images->pdata[i];
        if (address >= image->start && address < image->limit)
            return image;
    }
    return NULL;
}

static bool is_named(const struct image *image, const char *prefix)
{
    const char *slash = image ? strrchr(image->path, '/') : NULL;
    return slash && g_str_has_prefix(slash + 1, prefix);
}

struct image *images_named(const GPtrArray *images, const char *prefix)
{
    for (guint i = images->len; i-- > 0;)
        if (is_named(images->pdata[i], prefix))
            return images->pdata[i];
    return NULL;
}

struct image *images_program(const GPtrArray *images)
{
    for (guint i = 0; i < images->len; i++)
        if (((struct image *)images->pdata[i])->is_program)
            return images->pdata[i];
    return NULL;
}

bool image_is_libc(const struct image *image)
{
    /* Before 2.34 the files were called libc-2.17.so and so on. */
    static const char *const names[] = {"libc.so.6",     "libc-2.",    "libpthread.so.0",
                                        "libpthread-2.", "libdl.so.2", "libdl-2.",
                                        "librt.so.1",    "librt-2."};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (is_named(image, names[i]))
            return true;
    return false;
}

bool image_is_loader(const struct image *image)
{
    return is_named(image, "ld-linux") || is_named(image, "ld-2.");
}

uint64_t image_function_at(struct image *image, uint64_t address, uint64_t *size)
{
    if (!image->functions)
        image->functions = read_unwind_ranges(image->file);
    const struct code_range *range = ranges_find(image->functions, address - image->bias);
    *size = range ? range->size : 0;
    return range ? range->start + image->bias : 0;
}
