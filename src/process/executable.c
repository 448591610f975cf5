#include "process/executable.h"

#include "base/kernel/shared_file.h"
#include "base/kernel/system.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>

/* The kernel's limits on the #! line, and on scripts that are interpreted by scripts. */
enum {
    MAX_LINE = 256,
    MAX_INTERPRETERS = 5
};

#ifdef __x86_64__
#define OUR_MACHINE EM_X86_64
#else
#define OUR_MACHINE EM_AARCH64
#endif

/* One buffer serves each step in turn. */
union file_part {
    char text[MAX_LINE + 1];
    Elf64_Ehdr elf64;
    Elf32_Ehdr elf32;
    Elf64_Phdr segment64;
    Elf32_Phdr segment32;
};

static bool read_part(int file, uint64_t offset, union file_part *part)
{
    memset(part, 0, sizeof *part);
    return system_call(SYS_pread64, file, part, MAX_LINE, offset) > 0;
}

static bool is_musl_loader(const char *path)
{
    return strstr(path, "/ld-musl-") != NULL;
}

/* `part` holds the ELF header. */
static enum executable_kind kind_of_elf(int file, union file_part *part)
{
    bool is_64_bit = part->elf64.e_ident[EI_CLASS] == ELFCLASS64;
    bool is_our_machine = is_64_bit && part->elf64.e_machine == OUR_MACHINE;
    uint64_t offset = is_64_bit ? part->elf64.e_phoff : part->elf32.e_phoff;
    size_t count = is_64_bit ? part->elf64.e_phnum : part->elf32.e_phnum;
    for (size_t i = 0; i < count; i++) {
        if (!read_part(file, offset + i * (is_64_bit ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr)),
                       part))
            return EXECUTABLE_UNKNOWN;
        if (part->segment64.p_type != PT_INTERP)
            continue;
        if (!is_our_machine)
            return EXECUTABLE_OTHER_MACHINE;
        read_part(file, part->segment64.p_offset, part);
        return is_musl_loader(part->text) ? EXECUTABLE_MUSL : EXECUTABLE_NATIVE;
    }
    return count ? EXECUTABLE_STATIC : EXECUTABLE_UNKNOWN;
}

/* Returns NULL unless `text` starts with a #! line. */
static const char *cut_out_interpreter(char *text)
{
    if (strncmp(text, "#!", 2) != 0)
        return NULL;
    char *name = text + 2 + strspn(text + 2, " \t");
    name[strcspn(name, " \t\n")] = '\0';
    return *name ? name : NULL;
}

enum executable_kind executable_kind_at(int directory, const char *path)
{
    union file_part part;
    enum executable_kind kind = EXECUTABLE_UNKNOWN;
    for (int depth = 0; path && depth <= MAX_INTERPRETERS; depth++, directory = AT_FDCWD) {
        /* It can be run as a command, and names no loader itself. */
        if (is_musl_loader(path))
            return EXECUTABLE_MUSL;
        struct shared_file file = {directory, .is_borrowed = true};
        if (*path && !shared_file_open(&file, directory, path))
            break;
        read_part(file.descriptor, 0, &part);
        path = cut_out_interpreter(part.text);
        if (memcmp(part.text, ELFMAG, SELFMAG) == 0)
            kind = kind_of_elf(file.descriptor, &part);
        shared_file_close(&file);
    }
    return kind;
}
