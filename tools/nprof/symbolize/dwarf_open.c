#include "symbolize/dwarf_open.h"

/* libdw inflates every section that it knows as soon as it opens a file. These are the ones that
 * names come from, without their prefix. */
static const char *const naming_sections[] = {
    "info", "abbrev", "str", "str_offsets", "line_str", "addr", "ranges", "rnglists", NULL,
};

static bool is_unwanted(const char *name, bool needs_lines)
{
    /* libdw would follow this link without checking the build id at its end. */
    if (g_str_equal(name, ".gnu_debugaltlink"))
        return true;
    if (!g_str_has_prefix(name, ".debug_") && !g_str_has_prefix(name, ".zdebug_"))
        return false;
    const char *kind = strchr(name, '_') + 1;
    return g_str_equal(kind, "line") ? !needs_lines : !g_strv_contains(naming_sections, kind);
}

Dwarf *open_dwarf(ElfFile *file, bool needs_lines)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        GElf_Shdr header;
        if (is_unwanted(elf_file_section_name(file, section, &header), needs_lines)) {
            header.sh_name = 0;
            gelf_update_shdr(section, &header);
        }
    }
    return dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
}
