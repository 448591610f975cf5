#include "symbolize/unwind_ranges.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

/* The two halves of a DW_EH_PE_ encoding. */
enum {
    ENCODING_FORMAT = 0x0f,
    ENCODING_BASE = 0xf0
};

struct cursor {
    const uint8_t *next, *end;
    const unsigned char *identity; /* e_ident, for the word size and the byte order */
};

/* Linkers accept only the formats of fixed size, since they must sort the entries. */
static bool read_encoded(struct cursor *cursor, uint8_t encoding, uint64_t *value)
{
    size_t size;
    switch (encoding & ENCODING_FORMAT & ~DW_EH_PE_signed) {
    case DW_EH_PE_absptr:
        size = cursor->identity[EI_CLASS] == ELFCLASS64 ? 8 : 4;
        break;
    case DW_EH_PE_udata2:
        size = 2;
        break;
    case DW_EH_PE_udata4:
        size = 4;
        break;
    case DW_EH_PE_udata8:
        size = 8;
        break;
    default:
        return false;
    }
    if (cursor->end - cursor->next < (ptrdiff_t)size)
        return false;
    *value = 0;
    for (size_t i = 0; i < size; i++)
        *value =
            *value << 8 | cursor->next[cursor->identity[EI_DATA] == ELFDATA2MSB ? i : size - 1 - i];
    cursor->next += size;
    if (encoding & DW_EH_PE_signed) {
        uint64_t sign = UINT64_C(1) << (8 * size - 1);
        *value = (*value ^ sign) - sign;
    }
    return true;
}

/* How the entries that share this CIE write their addresses, or DW_EH_PE_omit. */
static uint8_t address_encoding(const Dwarf_CIE *cie, const unsigned char *identity)
{
    if (cie->augmentation[0] != 'z')
        return DW_EH_PE_absptr;
    struct cursor cursor = {cie->augmentation_data,
                            cie->augmentation_data + cie->augmentation_data_size, identity};
    for (const char *letter = cie->augmentation + 1; *letter; letter++) {
        if (!strchr("LPR", *letter))
            continue;
        if (cursor.next >= cursor.end)
            return DW_EH_PE_omit;
        uint8_t encoding = *cursor.next++;
        uint64_t personality;
        if (*letter == 'R')
            return encoding;
        if (*letter == 'P' && !read_encoded(&cursor, encoding, &personality))
            return DW_EH_PE_omit;
    }
    return DW_EH_PE_absptr;
}

GArray *read_unwind_ranges(const ElfFile *file)
{
    GArray *ranges = ranges_new();
    GElf_Shdr header;
    Elf_Data *data = elf_rawdata(elf_file_section(file, ".eh_frame", &header), NULL);
    if (!data || !data->d_buf)
        return ranges;

    const unsigned char *identity = file->header.e_ident;
    Dwarf_CFI_Entry entry, common;
    for (Dwarf_Off offset = 0, next, unused;
         dwarf_next_cfi(identity, data, true, offset, &next, &entry) == 0; offset = next) {
        if (dwarf_cfi_cie_p(&entry) ||
            dwarf_next_cfi(identity, data, true, entry.fde.CIE_pointer, &unused, &common) != 0 ||
            !dwarf_cfi_cie_p(&common))
            continue;
        uint8_t encoding = address_encoding(&common.cie, identity);
        struct cursor cursor = {entry.fde.start, entry.fde.end, identity};
        struct code_range range = {0};
        if (!read_encoded(&cursor, encoding, &range.start) ||
            !read_encoded(&cursor, encoding, &range.size))
            continue;
        if ((encoding & ENCODING_BASE) == DW_EH_PE_pcrel)
            range.start += header.sh_addr + (entry.fde.start - (const uint8_t *)data->d_buf);
        else if (encoding & ENCODING_BASE)
            continue;
        g_array_append_val(ranges, range);
    }
    ranges_sort(ranges);
    return ranges;
}
