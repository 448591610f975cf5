#include "record/target/image_symbols.h"

static bool visit_table(const Elf64_Sym *symbols, size_t count, const Elf_Data *names,
                        symbol_visitor *visit, void *argument)
{
    if (!names || !names->d_size || ((const char *)names->d_buf)[names->d_size - 1])
        return false;
    for (const Elf64_Sym *each = symbols; each < symbols + count; each++)
        if (each->st_shndx != SHN_UNDEF && each->st_name < names->d_size &&
            visit((const char *)names->d_buf + each->st_name, each, argument))
            return true;
    return false;
}

/* A copy has no sections. Linkers put the dynamic symbols just before their names. */
static bool visit_copy(const struct image *image, symbol_visitor *visit, void *argument)
{
    uint64_t values[DT_STRSZ + 1] = {0};
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(image->file->elf, i, &header); i++) {
        const Elf64_Dyn *entries =
            (const void *)elf_file_bytes(image->file, header.p_vaddr, header.p_filesz);
        size_t count =
            entries && header.p_type == PT_DYNAMIC ? header.p_filesz / sizeof *entries : 0;
        for (const Elf64_Dyn *each = entries; count--; each++)
            if ((uint64_t)each->d_tag < G_N_ELEMENTS(values)) /* glibc relocates them in place */
                values[each->d_tag] =
                    each->d_un.d_val - (each->d_un.d_val >= image->start ? image->bias : 0);
    }
    size_t size = values[DT_STRTAB] - values[DT_SYMTAB];
    const void *symbols = elf_file_bytes(image->file, values[DT_SYMTAB], size);
    Elf_Data names = {(void *)elf_file_bytes(image->file, values[DT_STRTAB], values[DT_STRSZ]),
                      .d_size = values[DT_STRSZ]};
    return symbols && names.d_buf &&
           visit_table(symbols, size / sizeof(Elf64_Sym), &names, visit, argument);
}

static bool visit_symbols(const struct image *image, bool only_exports, symbol_visitor *visit,
                          void *argument)
{
    if (!image->file->header.e_shnum)
        return visit_copy(image, visit, argument);
    static const char *const tables[][2] = {{".dynsym", ".dynstr"}, {".symtab", ".strtab"}};
    for (size_t i = 0; i < (only_exports ? 1 : G_N_ELEMENTS(tables)); i++) {
        const Elf_Data *symbols = elf_file_section_contents(image->file, tables[i][0]);
        if (symbols &&
            visit_table(symbols->d_buf, symbols->d_size / sizeof(Elf64_Sym),
                        elf_file_section_contents(image->file, tables[i][1]), visit, argument))
            return true;
    }
    return false;
}

bool image_visit_symbols(const struct image *image, symbol_visitor *visit, void *argument)
{
    return visit_symbols(image, false, visit, argument);
}

struct symbol_search {
    const char *name;
    uint64_t value;
};

static bool match_name(const char *name, const GElf_Sym *symbol, void *argument)
{
    struct symbol_search *search = argument;
    search->value = symbol->st_value;
    return *name == *search->name && g_str_equal(name, search->name);
}

static uint64_t find_symbol(const struct image *image, const char *name, bool only_exports)
{
    struct symbol_search search = {.name = name};
    return image && visit_symbols(image, only_exports, match_name, &search)
               ? search.value + image->bias
               : 0;
}

uint64_t image_symbol(const struct image *image, const char *name)
{
    return find_symbol(image, name, false);
}

uint64_t image_export(const struct image *image, const char *name)
{
    return find_symbol(image, name, true);
}

struct image *images_defining(const GPtrArray *images, const char *name)
{
    if (image_symbol(images_program(images), name))
        return images_program(images);
    for (guint i = 0; i < images->len; i++)
        if (image_symbol(images->pdata[i], name))
            return images->pdata[i];
    return NULL;
}

bool images_have_musl(const GPtrArray *images)
{
    /* Its file is called libc.so on some systems. Its loader is part of it. */
    return images_named(images, "ld-musl") ||
           image_export(images_named(images, "libc.so"), "__dls3");
}
