#include "symbolize/elf/elf_file.h"

#include "profile/build_id.h"
#include "profile/diagnostics.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

__attribute__((constructor)) static void start_libelf(void)
{
    elf_version(EV_CURRENT);
}

static ElfFile *new_file(const char *path, int descriptor)
{
    ElfFile *file = g_new0(ElfFile, 1);
    file->path = g_strdup(path);
    file->descriptor = descriptor;
    file->buffers = g_ptr_array_new_with_free_func(g_free);
    file->segments = g_array_new(false, false, sizeof(GElf_Phdr));
    return file;
}

static bool read_headers(ElfFile *file)
{
    size_t count;
    if (!file->elf || !gelf_getehdr(file->elf, &file->header) ||
        elf_getphdrnum(file->elf, &count) != 0)
        return false;

    file->is_program = file->header.e_type == ET_EXEC;
    GElf_Phdr segment;
    for (size_t i = 0; i < count && gelf_getphdr(file->elf, (int)i, &segment); i++) {
        if (segment.p_type == PT_LOAD)
            g_array_append_val(file->segments, segment);
        file->is_program |= segment.p_type == PT_INTERP;
    }

    file->has_code = true;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        GElf_Shdr header;
        if (g_str_equal(elf_file_section_name(file, section, &header), ".text"))
            file->has_code = header.sh_type != SHT_NOBITS;
    }

    const void *id = NULL;
    ssize_t id_size = dwelf_elf_gnu_build_id(file->elf, &id);
    file->build_id = build_id_text(id, MAX(id_size, 0));
    return true;
}

ElfFile *elf_file_from_memory(const char *name, void *image, size_t size)
{
    g_autoptr(ElfFile) file = new_file(name, -1);
    g_ptr_array_add(file->buffers, image);
    file->elf = elf_memory(image, size);
    return read_headers(file) ? g_steal_pointer(&file) : NULL;
}

static ElfFile *open_own_vdso(GError **error)
{
    const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
    ElfFile *file = NULL;
    if (header) {
        /* The kernel maps the whole file, and the section headers come last in it. */
        size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
        file = elf_file_from_memory(VDSO_PATH, g_memdup2(header, size), size);
    }
    if (!file)
        fail(error, "this process has no vDSO");
    return file;
}

ElfFile *elf_file_open(const char *path, GError **error)
{
    if (g_str_equal(path, VDSO_PATH))
        return open_own_vdso(error);

    /* A profile can name any path, and merely opening a device or a pipe can act or block. */
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        fail(error, "%s is not a regular file", path);
        return NULL;
    }
    g_autoptr(ElfFile) file = new_file(path, open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (file->descriptor < 0 || fstat(file->descriptor, &status) != 0) {
        fail(error, "cannot open %s: %s", path, g_strerror(errno));
        return NULL;
    }
    file->size = status.st_size;
    file->modified = status.st_mtim.tv_sec * INT64_C(1000000000) + status.st_mtim.tv_nsec;
    /* Private, so that section headers can be changed in memory. */
    file->elf = elf_begin(file->descriptor, ELF_C_READ_MMAP_PRIVATE, NULL);
    if (!read_headers(file)) {
        fail(error, "%s is not an ELF program or library", path);
        return NULL;
    }
    return g_steal_pointer(&file);
}

ElfFile *elf_file_open_with_id(const char *path, const char *build_id)
{
    g_autoptr(ElfFile) file = elf_file_open(path, NULL);
    return file && g_str_equal(file->build_id, build_id) ? g_steal_pointer(&file) : NULL;
}

void elf_file_free(ElfFile *file)
{
    if (!file)
        return;
    elf_end(file->elf);
    if (file->descriptor >= 0)
        close(file->descriptor);
    g_array_unref(file->segments);
    g_ptr_array_unref(file->buffers);
    g_free(file->build_id);
    g_free(file->path);
    g_free(file);
}

const char *elf_file_section_name(const ElfFile *file, Elf_Scn *section, GElf_Shdr *header)
{
    size_t names;
    *header = (GElf_Shdr){0};
    if (!gelf_getshdr(section, header) || elf_getshdrstrndx(file->elf, &names) != 0)
        return "";
    return elf_strptr(file->elf, names, header->sh_name) ?: "";
}

Elf_Scn *elf_file_section(const ElfFile *file, const char *name, GElf_Shdr *header)
{
    GElf_Shdr unused;
    header = header ?: &unused;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        if (g_str_equal(elf_file_section_name(file, section, header), name) &&
            header->sh_type != SHT_NOBITS)
            return section;
    }
    return NULL;
}

Elf_Data *elf_file_section_contents(const ElfFile *file, const char *name)
{
    Elf_Data *data = elf_getdata(elf_file_section(file, name, NULL), NULL);
    return data && data->d_buf ? data : NULL;
}

uint64_t elf_file_section_end(const ElfFile *file, uint64_t address)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_EXECINSTR) &&
            address - header.sh_addr < header.sh_size)
            return header.sh_addr + header.sh_size;
    }
    return 0;
}

bool elf_file_has_dwarf(const ElfFile *file)
{
    return elf_file_section(file, ".debug_info", NULL) ||
           elf_file_section(file, ".zdebug_info", NULL);
}

bool elf_file_address(const ElfFile *file, const struct mapping *mapping, uint64_t process_address,
                      uint64_t *address)
{
    /* A profile with no list of mappings has one from 0, and the file's own addresses. */
    bool is_unmoved = file->header.e_type == ET_EXEC || (!mapping->start && !mapping->offset);
    uint64_t distance = process_address - mapping->start;
    for (guint i = 0; i < file->segments->len; i++) {
        const GElf_Phdr *segment = &g_array_index(file->segments, GElf_Phdr, i);
        if (!(segment->p_flags & PF_X))
            continue;
        if (is_unmoved && process_address - segment->p_vaddr < segment->p_memsz) {
            *address = process_address;
            return true;
        }
        /* A separate debug file keeps its segments' addresses but not their offsets. The two are
         * congruent, which tells how far before the segment the mapping began. */
        uint64_t lead = file->has_code
                            ? segment->p_offset - mapping->offset
                            : (segment->p_vaddr - mapping->offset) % MAX(segment->p_align, 1);
        if (distance - lead < segment->p_memsz) {
            *address = segment->p_vaddr + distance - lead;
            return true;
        }
    }
    return false;
}

const uint8_t *elf_file_bytes(const ElfFile *file, uint64_t address, uint64_t size)
{
    size_t file_size;
    const uint8_t *bytes = (const uint8_t *)elf_rawfile(file->elf, &file_size);
    for (guint i = 0; bytes && file->has_code && i < file->segments->len; i++) {
        const GElf_Phdr *segment = &g_array_index(file->segments, GElf_Phdr, i);
        if (segment->p_offset > file_size)
            continue;
        uint64_t present = MIN(segment->p_filesz, file_size - segment->p_offset);
        uint64_t distance = address - segment->p_vaddr;
        if (distance < present && size <= present - distance)
            return bytes + segment->p_offset + distance;
    }
    return NULL;
}

bool elf_file_same_code(const ElfFile *first, const ElfFile *second)
{
    GElf_Shdr text;
    if (!elf_file_section(first, ".text", &text))
        return false;
    const uint8_t *first_code = elf_file_bytes(first, text.sh_addr, text.sh_size);
    const uint8_t *second_code = elf_file_bytes(second, text.sh_addr, text.sh_size);
    return first_code && second_code && memcmp(first_code, second_code, text.sh_size) == 0;
}
