#include "record/attach/inject/plan.h"

#include "format/attach_protocol.h"
#include "record/target/image_symbols.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <unistd.h>

G_STATIC_ASSERT(offsetof(struct stub_data, entry) == DATA_ENTRY &&
                offsetof(struct stub_data, name) == DATA_NAME &&
                offsetof(struct stub_data, path) == DATA_PATH);

/* __RTLD_DLOPEN, which glibc passes to its inner dlopen. */
#define AS_BY_DLOPEN UINT32_C(0x80000000)

static uint64_t find_in_glibc(const GPtrArray *images, const char *name)
{
    uint64_t address = 0;
    for (guint i = images->len; i-- > 0 && !address;)
        if (image_is_libc(images->pdata[i]))
            address = image_export(images->pdata[i], name);
    return address;
}

static const struct image *find_exporter(const GPtrArray *images, const char *name)
{
    for (guint i = 0; i < images->len; i++)
        if (image_export(images->pdata[i], name))
            return images->pdata[i];
    return NULL;
}

/* Between the end of its code and that of the page. Nothing reads those bytes. */
static uint64_t find_padding(const struct image *image, size_t size)
{
    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    for (guint i = 0; image && i < image->file->segments->len; i++) {
        const GElf_Phdr *segment = &g_array_index(image->file->segments, GElf_Phdr, i);
        uint64_t end = image->bias + segment->p_vaddr + segment->p_memsz;
        uint64_t start = (end + 15) & -UINT64_C(16), limit = (end + page - 1) & -page;
        if (segment->p_flags & PF_X && limit == image->code.limit && start + size <= limit)
            return start;
    }
    return 0;
}

static uint64_t find_place(const GPtrArray *images)
{
    /* From libm on, they could be unloaded with a plugin, but hardly ever are. */
    static const char *const names[] = {"libc.so.6",  "libc-2.",   "ld-linux",  "ld-2.",
                                        "libpthread", "libm.so.6", "libstdc++", "libgcc_s"};
    size_t size = (size_t)(stub_end - stub_start) + sizeof(struct stub_data);
    uint64_t place = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(names) && !place; i++)
        place = find_padding(images_named(images, names[i]), size);
    return place ?: find_padding(images_program(images), size);
}

/* From glibc 2.34 on, libpthread, libdl and librt are empty, and a container may not have them.
 * This makes a copy of the library ask libc for everything. */
static void depend_on_libc_alone(const ElfFile *file, char *copy)
{
    GElf_Shdr strings, dynamic, versions;
    if (!elf_file_section(file, ".dynstr", &strings) ||
        !elf_file_section(file, ".dynamic", &dynamic) ||
        !elf_file_section(file, ".gnu.version_r", &versions))
        return;
    const char *names = copy + strings.sh_offset;
    const char *libc = memmem(names, strings.sh_size, LIBC_SO, sizeof LIBC_SO);
    static const char *const merged[] = {LIBPTHREAD_SO, LIBDL_SO, LIBRT_SO, NULL};
    for (Elf64_Dyn *each = (void *)(copy + dynamic.sh_offset); libc && each->d_tag; each++)
        if (each->d_tag == DT_NEEDED && g_strv_contains(merged, names + each->d_un.d_val))
            each->d_un.d_val = libc - names;
    Elf64_Verneed *need = (void *)(copy + versions.sh_offset);
    for (size_t i = 0; libc && i < versions.sh_info;
         i++, need = (void *)((char *)need + need->vn_next))
        if (g_strv_contains(merged, names + need->vn_file))
            need->vn_file = libc - names;
}

/* What the loader maps, without the debug information that may follow. */
static char *read_library(const char *path, bool has_merged_libc, struct plan *plan)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(ElfFile) file = elf_file_open(path, &error);
    if (!file)
        return g_strdup_printf("cannot be given the library: %s", error->message);
    plan->data.entry_offset = image_export(&(struct image){.file = file}, ATTACH_ENTRY);
    if (!plan->data.entry_offset)
        return g_strdup_printf("cannot be given %s, which is of an older nprof", path);
    size_t size = 0, file_size;
    const char *bytes = elf_rawfile(file->elf, &file_size);
    for (guint i = 0; i < file->segments->len; i++) {
        const GElf_Phdr *segment = &g_array_index(file->segments, GElf_Phdr, i);
        size = MAX(size, MIN(segment->p_offset + segment->p_filesz, file_size));
    }
    Elf64_Ehdr *copy = g_memdup2(bytes, size);
    copy->e_shoff = copy->e_shnum = copy->e_shstrndx = 0;
    if (has_merged_libc)
        depend_on_libc_alone(file, (char *)copy);
    plan->library = g_bytes_new_take(copy, size);
    return NULL;
}

static const char *find_obstacle(const GPtrArray *images)
{
    if (images_have_musl(images))
        return "uses musl, and the library needs glibc";
    if (!find_in_glibc(images, "__errno_location"))
        return "is statically linked, so it cannot load the library";
    if (find_exporter(images, "__tsan_init") || find_exporter(images, "__msan_init"))
        return "runs under a sanitizer that must see every thread start";
    if (find_exporter(images, "nprof_is_loaded") && !find_exporter(images, ATTACH_ENTRY))
        return "has the library of nprof 0.1.0, which cannot be attached to";
    return NULL;
}

char *plan_attach(const GPtrArray *images, const char *library, struct plan *plan)
{
    const char *obstacle = find_obstacle(images);
    if (obstacle)
        return g_strdup(obstacle);
    uint64_t open = find_in_glibc(images, "dlopen");
    *plan = (struct plan){
        .code = find_place(images),
        .data = {.errno_location = find_in_glibc(images, "__errno_location"),
                 .open = open ?: find_in_glibc(images, "__libc_dlopen_mode"),
                 .open_flags = RTLD_NOW | (open ? 0 : AS_BY_DLOPEN),
                 .last_error = find_in_glibc(images, "dlerror"),
                 .entry = image_export(find_exporter(images, ATTACH_ENTRY), ATTACH_ENTRY)
                              ?: image_symbol(images_program(images), ATTACH_ENTRY),
                 .name = ATTACH_CONTROL_NAME,
                 .path = "/"},
        .create_thread = find_in_glibc(images, "pthread_create"),
        .join_thread = find_in_glibc(images, "pthread_join"),
        .detach_thread = find_in_glibc(images, "pthread_detach"),
    };
    if (!plan->data.open)
        return g_strdup("has a glibc that cannot load libraries");
    if (!plan->code)
        return g_strdup("has no room at the end of its code for the instructions that load the "
                        "library");
    if (!plan->data.entry)
        return read_library(library, image_export(images_named(images, LIBC_SO), "dlopen"), plan);
    plan->library = g_bytes_new(NULL, 0);
    return NULL;
}
