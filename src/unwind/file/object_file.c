#include "unwind/file/object_file.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/memory.h"

#include <limits.h>
#include <string.h>

/* The call frame information of the largest programs has a few tens of megabytes. */
#define LARGEST_PART (UINT64_C(256) << 20)
#define COMPRESSED_SECTION (1 << 11) /* SHF_COMPRESSED, which old headers lack */

void file_part_free(struct file_part *part)
{
    if (part->data)
        system_call(SYS_munmap, part->data, part->size + 1);
    *part = (struct file_part){0};
}

static bool read_exactly(const struct object_file *file, void *into, size_t size, uint64_t offset)
{
    return system_call(SYS_pread64, file->source.descriptor, into, size, offset) == (long)size;
}

static struct file_part read_part(const struct object_file *file, uint64_t offset, uint64_t size)
{
    if (size > LARGEST_PART || size > file->source.size)
        return (struct file_part){0};
    struct file_part part = {memory_map(size + 1), size};
    if (!part.data || !read_exactly(file, part.data, size, offset))
        file_part_free(&part);
    return part;
}

uint64_t program_headers_hash(const ElfW(Phdr) * headers, size_t count)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++) {
        const uint64_t words[] = {headers[i].p_offset, headers[i].p_vaddr, headers[i].p_filesz};
        hash = hash_words(hash, words, ARRAY_SIZE(words));
    }
    return hash;
}

static bool is_loaded_file(const struct object_file *file, const ElfW(Ehdr) * header,
                           const struct object *object)
{
    unsigned char build_id[OBJECT_MAX_BUILD_ID];
    struct file_part headers =
        read_part(file, header->e_phoff, header->e_phnum * sizeof(ElfW(Phdr)));
    uint64_t hash = program_headers_hash(headers.data, headers.size / sizeof(ElfW(Phdr)));
    file_part_free(&headers);
    return hash == object->headers_hash &&
           read_exactly(file, build_id, object->build_id_size, object->build_id_offset) &&
           memcmp(build_id, object->build_id, object->build_id_size) == 0;
}

/* A descriptor's number may have gone to another file by now, which is none of our business. */
static bool still_leads_to(const char *link, const char *path)
{
    struct file_part found = {memory_map(PATH_MAX + 1), PATH_MAX};
    bool is_same = found.data &&
                   system_call(SYS_readlinkat, AT_FDCWD, link, found.data, found.size) > 0 &&
                   strcmp(found.data, path) == 0;
    file_part_free(&found);
    return is_same;
}

static const char *path_to_open(const struct object *object)
{
    if (!object->is_nameless)
        return object->path[0] == '/' ? object->path : NULL;
    const char *link = object->is_program ? "/proc/self/exe" : object->loader_name;
    return still_leads_to(link, object->path) ? link : NULL;
}

bool object_file_open(struct object_file *file, const struct object *object)
{
    const char *path = path_to_open(object);
    *file = (struct object_file){0};
    if (!path || !shared_file_open(&file->source, AT_FDCWD, path))
        return false;
    ElfW(Ehdr) header = {0};
    if (!read_exactly(file, &header, sizeof header, 0) || !is_loaded_file(file, &header, object)) {
        object_file_close(file);
        return false;
    }
    file->sections = read_part(file, header.e_shoff, header.e_shnum * sizeof(ElfW(Shdr)));
    file->section_names = object_file_read(file, object_file_section_at(file, header.e_shstrndx));
    return true;
}

void object_file_close(struct object_file *file)
{
    shared_file_close(&file->source);
    file_part_free(&file->sections);
    file_part_free(&file->section_names);
}

const ElfW(Shdr) * object_file_section_at(const struct object_file *file, size_t index)
{
    const ElfW(Shdr) *sections = file->sections.data;
    return index < file->sections.size / sizeof *sections ? &sections[index] : NULL;
}

const ElfW(Shdr) * object_file_section(const struct object_file *file, const char *name)
{
    const char *names = file->section_names.data;
    const ElfW(Shdr) * section;
    for (size_t i = 0; (section = object_file_section_at(file, i)); i++)
        if (section->sh_name < file->section_names.size &&
            strcmp(names + section->sh_name, name) == 0)
            break;
    return section;
}

struct file_part object_file_read(const struct object_file *file, const ElfW(Shdr) * section)
{
    if (!section || section->sh_type == SHT_NOBITS || section->sh_flags & COMPRESSED_SECTION)
        return (struct file_part){0};
    return read_part(file, section->sh_offset, section->sh_size);
}
