#include "unwind/loaded_file.h"

#include "base/file.h"
#include "base/hot.h"
#include "base/text.h"
#include "unwind/file/file_symbols.h"
#include "unwind/file/file_tables.h"
#include "unwind/file/object_file.h"

#include <limits.h>
#include <string.h>
#include <sys/auxv.h>

static struct {
    struct program_headers program_headers;
    const struct link_map *program_map, *loader_map;
    const char *program_name;
    uintptr_t vdso_start, page_size;
} process;

void loaded_file_init(void)
{
    loader_init();
    process.program_headers =
        (struct program_headers){(const void *)getauxval(AT_PHDR), getauxval(AT_PHNUM)};
    struct loaded_object found;
    if (loader_find(getauxval(AT_ENTRY), &found))
        process.program_map = found.map;
    if (loader_find(getauxval(AT_BASE), &found))
        process.loader_map = found.map;
    process.program_name = (const char *)getauxval(AT_EXECFN);
    process.vdso_start = getauxval(AT_SYSINFO_EHDR);
    process.page_size = getauxval(AT_PAGESZ);
}

bool loaded_file_is_program(const struct link_map *map)
{
    return map == process.program_map;
}

bool loaded_file_is_never_unloaded(const struct link_map *map)
{
    /* What dlopen loads goes at the end of the list, behind the loader itself. */
    const struct link_map *each = process.loader_map;
    while (each && each != map)
        each = each->l_prev;
    return each || loaded_file_is_program(map);
}

static void read_build_id(struct object *object, uintptr_t load, const ElfW(Phdr) * notes)
{
    uintptr_t next = load + notes->p_vaddr, end = next + notes->p_filesz;
    uintptr_t alignment = notes->p_align == 8 ? 8 : 4;
    if (!memory_ends_are_readable(next, notes->p_filesz))
        return;
    /* gold keeps those of partly linked objects after its own. Readers take the first. */
    while (!object->build_id_size && next + sizeof(ElfW(Nhdr)) <= end) {
        const ElfW(Nhdr) *note = (const void *)next;
        uintptr_t content = round_up(next + sizeof *note + note->n_namesz, alignment);
        next = round_up(content + note->n_descsz, alignment);
        if (next > end || note->n_type != NT_GNU_BUILD_ID || note->n_namesz != sizeof "GNU" ||
            memcmp(note + 1, "GNU", sizeof "GNU") != 0 || note->n_descsz > OBJECT_MAX_BUILD_ID)
            continue;
        object->build_id_size = note->n_descsz;
        object->build_id_offset = notes->p_offset + (content - load - notes->p_vaddr);
        memcpy(object->build_id, (const void *)content, note->n_descsz);
        if (next - (load + object->first) <= SMALL_PAGE)
            object->build_id_place = content - (load + object->first);
    }
}

static void read_segment(struct object *object, const ElfW(Phdr) * header, uintptr_t eh_frame_hdr)
{
    uintptr_t start = header->p_vaddr & -process.page_size,
              limit = header->p_vaddr + header->p_memsz;
    if (object->is_program) {
        object->first = object->limit ? object->first : start;
        object->limit = limit;
    }
    if (eh_frame_hdr >= header->p_vaddr && eh_frame_hdr < limit) {
        object->tables_first = header->p_vaddr;
        object->tables_limit = limit;
    }
    if (header->p_flags & PF_X && object->segment_count < OBJECT_MAX_SEGMENTS)
        object->segments[object->segment_count++] = (struct segment){
            start, round_up(limit, process.page_size), header->p_offset & -process.page_size};
}

static bool read_link(const char *link, char path[PATH_MAX])
{
    long length = system_call(SYS_readlinkat, AT_FDCWD, link, path, PATH_MAX - 1);
    if (length > 0)
        path[length] = '\0';
    return length > 0;
}

/* The loader's name may be relative to a directory that the host has left; the kernel's is not. */
static bool ask_kernel_for_path(const struct segment *code, uintptr_t load, char path[PATH_MAX])
{
    char link[96];
    struct text text = TEXT_IN(link);
    /* Not /proc/self, which is empty once the main thread has ended. */
    text_add(&text, "/proc/");
    text_add_decimal(&text, current_thread_id());
    text_add(&text, "/map_files/");
    text_add_hexadecimal(&text, load + code->start, 1);
    text_add(&text, "-");
    text_add_hexadecimal(&text, load + code->limit, 1);
    return read_link(link, path);
}

static bool has_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_deleted(const char *path)
{
    static const char suffix[] = " (deleted)";
    size_t length = strlen(path);
    return length >= sizeof suffix && strcmp(path + length - strlen(suffix), suffix) == 0;
}

/* As after a rename, or when a link is pointed elsewhere. */
static bool is_other_file(const char *name, const char *mapped_path)
{
    struct stat named, mapped;
    return path_status(mapped_path, &mapped) &&
           (!path_status(name, &named) || named.st_dev != mapped.st_dev ||
            named.st_ino != mapped.st_ino);
}

/* The loader's name is the one that users know, where the kernel's has links resolved. But a path
 * through a descriptor means nothing to the tool, and that of a replaced file means another. */
static const char *find_path(const struct object *object, const struct link_map *map)
{
    LARGE static char path[PATH_MAX];
    const char *name = map->l_name;
    if (map->l_addr + object->first == process.vdso_start)
        return "[vdso]";
    bool is_through_descriptor = has_prefix(name, "/proc/") || has_prefix(name, "/dev/fd/");
    /* Before Linux 4.3, only root may ask. The kernel's program is the loader if that was run. */
    bool is_known =
        ask_kernel_for_path(&object->segments[0], map->l_addr, path) ||
        (object->is_program && process.loader_map && read_link("/proc/self/exe", path)) ||
        (is_through_descriptor && read_link(name, path));
    if (is_known && (is_through_descriptor || is_deleted(path)))
        return path;
    /* With no build id, the tool could not tell that the name has come to mean another file. */
    if (name[0] == '/' && (object->build_id_size || !is_known || !is_other_file(name, path)))
        return name;
    if (!is_known)
        path_make_absolute(object->is_program ? process.program_name : name, path, sizeof path);
    return path;
}

static const char *keep(struct arena *arena, const char *text)
{
    size_t size = strlen(text) + 1;
    char *copy = arena_allocate(arena, size);
    return copy ? memcpy(copy, text, size) : "";
}

struct object *loaded_file_describe(const struct loaded_object *found, struct arena *arena)
{
    const struct link_map *map = found->map;
    struct program_headers headers =
        loaded_file_is_program(map) ? process.program_headers : loader_headers_at(found->start);
    struct object *object = headers.count ? arena_allocate(arena, sizeof *object) : NULL;
    if (!object || !(object->file_tables = arena_allocate(arena, sizeof *object->file_tables)))
        return NULL;

    /* For a program with gaps between its segments, the loader gives the span of only one. */
    object->is_program = loaded_file_is_program(map);
    if (!object->is_program) {
        object->first = found->start - map->l_addr;
        object->limit = found->limit - map->l_addr;
    }
    for (size_t i = 0; i < headers.count; i++)
        if (headers.entries[i].p_type == PT_LOAD)
            read_segment(object, &headers.entries[i], (uintptr_t)found->eh_frame_hdr - map->l_addr);
    for (size_t i = 0; i < headers.count; i++)
        if (headers.entries[i].p_type == PT_NOTE)
            read_build_id(object, map->l_addr, &headers.entries[i]);

    object->loader_name = keep(arena, map->l_name);
    object->path = keep(arena, find_path(object, map));
    object->headers_hash = program_headers_hash(headers.entries, headers.count);
    object->is_nameless = is_deleted(object->path);
    if (object->is_nameless)
        object->symbols = file_symbols_read(object, map);
    struct stat status;
    if (!object->build_id_size && path_status(object->path, &status)) {
        object->file_size = status.st_size;
        object->file_modified = time_from_timespec(status.st_mtim);
    }
    return object;
}
