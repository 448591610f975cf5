/* An ELF file of any architecture, opened for reading. One thread at a time may use each. */
#pragma once

#include "profile/profile.h"

#include <gelf.h>

#define VDSO_PATH "[vdso]"

typedef struct elf_file {
    char *path;
    char *build_id;         /* lower-case hexadecimal, or "" */
    int64_t size, modified; /* bytes and Unix nanoseconds; 0 for an image in memory */
    Elf *elf;
    GElf_Ehdr header;
    GArray *segments; /* GElf_Phdr: the loadable ones */
    bool has_code;    /* false for a separate debug file */
    bool is_program;  /* rather than a library */
    int descriptor;
    GPtrArray *buffers; /* memory that `elf` points into, freed with it */
} ElfFile;

/* Opens a regular file. VDSO_PATH stands for this process's vDSO. */
ElfFile *elf_file_open(const char *path, GError **error);
/* Returns NULL unless the file has this build id. */
ElfFile *elf_file_open_with_id(const char *path, const char *build_id);
/* Takes over `image`, which came from g_malloc. Returns NULL if it is not ELF. */
ElfFile *elf_file_from_memory(const char *name, void *image, size_t size);
void elf_file_free(ElfFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ElfFile, elf_file_free)

/* The section's name, or "". It also fills `header`. */
const char *elf_file_section_name(const ElfFile *file, Elf_Scn *section, GElf_Shdr *header);
/* The section with this name, if its contents are in the file. `header` may be NULL. */
Elf_Scn *elf_file_section(const ElfFile *file, const char *name, GElf_Shdr *header);
/* NULL if there are none. */
Elf_Data *elf_file_section_contents(const ElfFile *file, const char *name);
/* Where the section of code that holds `address` ends, or 0. */
uint64_t elf_file_section_end(const ElfFile *file, uint64_t address);
bool elf_file_has_dwarf(const ElfFile *file);

/* Turns an address in a process into the one that the file's symbols use. Returns false if the
 * file has nothing there. */
bool elf_file_address(const ElfFile *file, const struct mapping *mapping, uint64_t process_address,
                      uint64_t *address);

/* The bytes that are loaded at [address, address + size), or NULL if the file lacks any of them. */
const uint8_t *elf_file_bytes(const ElfFile *file, uint64_t address, uint64_t size);

/* Whether both files have the same instructions, as a program and its stripped copy do. */
bool elf_file_same_code(const ElfFile *first, const ElfFile *second);
