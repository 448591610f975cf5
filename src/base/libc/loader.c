#include "base/libc/loader.h"

#include "base/hash.h"
#include "base/hot.h"
#include "base/kernel/system.h"
#include "base/libc/dynamic.h"
#include "base/libc/glibc.h"
#include "base/memory.h"

#include <elf.h>
#include <gnu/libc-version.h>
#include <stdatomic.h>
#include <string.h>

enum {
    /* Of a link map's words. Those that we need are at about 104, and over 135 are allocated. */
    SEARCHED_WORDS = 128,
    /* A list that changes while it is read could lead in a circle. */
    MOST_OBJECTS = 1 << 16,
    MOST_NAMESPACES = 16,
    REMEMBERED_OBJECTS = 256,
    REMEMBERED_GAPS = 16
};

#define GAP_LIFE (100 * MILLISECOND)

/* glibc's struct dl_find_object, which older headers lack. */
struct glibc_answer {
    uint64_t flags;
    uintptr_t start, limit;
    const struct link_map *map;
    const unsigned char *eh_frame_hdr;
    uint64_t reserved[7];
};

HOT_DATA static int (*find_object)(uintptr_t address, struct glibc_answer *answer);

/* The loader's private state starts with an array of namespaces, each of which starts with its
 * list. If that is not borne out, this points to the program's list alone. */
static const struct link_map *const volatile *namespaces;
static const volatile size_t *namespace_count;
static size_t namespace_words;

/* The index of the private member l_map_start among a link map's words. l_map_end follows it. */
static size_t span_word;

/* Guesses, which save most walks of the list. Each is checked against its link map. */
LARGE static struct {
    const struct link_map *_Atomic map;
    _Atomic uintptr_t start, limit;
} remembered[REMEMBERED_OBJECTS];
static atomic_size_t remembered_count;

/* Addresses in no object, such as generated code. A new object goes at the end of the list, so a
 * gap stays one for as long as the same object is last. That object might have been unloaded, and
 * loaded again at the same place behind another; hence the expiry. */
struct gap {
    uintptr_t start, limit;
    struct loaded_object last;
    int64_t expiry;
    uint64_t check; /* of the rest, so that a torn copy is not believed */
};
static volatile struct gap gaps[REMEMBERED_GAPS];
static atomic_size_t gap_count;

struct program_headers loader_headers_at(uintptr_t start)
{
    const ElfW(Ehdr) *header = (const void *)start;
    if (!header || !memory_is_readable(start) || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return (struct program_headers){0};
    const ElfW(Phdr) *entries = (const void *)(start + header->e_phoff);
    size_t size = header->e_phnum * sizeof *entries;
    bool is_readable = (header->e_phoff < SMALL_PAGE && header->e_phoff + size <= SMALL_PAGE) ||
                       memory_ends_are_readable((uintptr_t)entries, size);
    return (struct program_headers){entries, is_readable ? header->e_phnum : 0};
}

static size_t find_span_word(const struct link_map *libc)
{
    const uintptr_t *words = (const void *)libc;
    uintptr_t inside = (uintptr_t)gnu_get_libc_version();
    /* The start of libc, where its header is; and its end, which is past its dynamic section. */
    for (size_t i = sizeof *libc / sizeof *words; i + 1 < SEARCHED_WORDS; i++)
        if (words[i] % SMALL_PAGE == 0 && words[i] < inside &&
            words[i + 1] > (uintptr_t)libc->l_ld && words[i + 1] - words[i] < UINT32_MAX &&
            loader_headers_at(words[i]).count)
            return i;
    return 0;
}

static void find_namespaces(const struct link_map *libc)
{
    static const struct link_map *first;
    static const size_t one = 1;
    const struct link_map *each = libc;
    while (each->l_prev)
        each = each->l_prev;
    first = each;
    namespaces = &first;
    namespace_count = &one;

    const size_t *state = NULL;
    for (; each && !state; each = each->l_next) {
        struct dynamic_tables tables = dynamic_read(each->l_addr, each->l_ld);
        state = dynamic_find(&tables, "_rtld_global", NULL);
    }
    /* The array is followed by the number in use, and by a recursive mutex. */
    for (size_t words = 18; state && state[0] == (size_t)first && words <= 20; words++) {
        const size_t *count = state + MOST_NAMESPACES * words;
        const pthread_mutex_t *mutex = (const void *)(count + 1);
        if (*count - 1 < MOST_NAMESPACES && mutex->__data.__kind == PTHREAD_MUTEX_RECURSIVE) {
            namespace_words = words;
            namespaces = (const void *)state;
            namespace_count = count;
            return;
        }
    }
}

void loader_init(void)
{
    if (find_object || span_word || (find_object = glibc_find("_dl_find_object")))
        return;
    const struct link_map *libc = glibc_object_holding(gnu_get_libc_version());
    find_namespaces(libc);
    span_word = find_span_word(libc);
}

bool loader_finds_only_relocated(void)
{
    return find_object;
}

/* Another thread may have freed the map. A live one spans its own dynamic section. */
__attribute__((no_sanitize_address)) static bool
read_map(const struct link_map *map, struct loaded_object *object, const struct link_map **next)
{
    const volatile uintptr_t *span = (const uintptr_t *)map + span_word;
    if ((uintptr_t)map % sizeof *span ||
        !memory_ends_are_readable((uintptr_t)map, (span_word + 2) * sizeof *span))
        return false;
    *object = (struct loaded_object){map, span[0], span[1], NULL};
    *next = map->l_next;
    if ((uintptr_t)map->l_ld - object->start >= object->limit - object->start)
        object->start = object->limit = 0;
    return true;
}

__attribute__((no_sanitize_address)) static bool is_in_list(const struct link_map *map)
{
    const struct link_map *previous = map->l_prev;
    for (size_t i = 0; !previous && i < *namespace_count; i++)
        if (namespaces[i * namespace_words] == map)
            return true;
    return previous && (uintptr_t)previous % sizeof(uintptr_t) == 0 &&
           memory_is_readable((uintptr_t)&previous->l_next) && previous->l_next == map;
}

static bool spans(const struct loaded_object *object, uintptr_t address)
{
    return address >= object->start && address < object->limit;
}

/* The kernel leaves holes between the segments of the loader and the program, and a small library
 * may be put in one. */
static bool holds(const struct loaded_object *object, uintptr_t address)
{
    if (!spans(object, address))
        return false;
    struct program_headers headers = loader_headers_at(object->start);
    for (const ElfW(Phdr) *each = headers.entries; each < headers.entries + headers.count; each++) {
        uintptr_t start = object->map->l_addr + each->p_vaddr;
        if (each->p_type == PT_LOAD && address >= (start & -(uintptr_t)SMALL_PAGE) &&
            address < round_up(start + each->p_memsz, SMALL_PAGE))
            return true;
    }
    return !headers.count;
}

static bool recall_object(uintptr_t address, struct loaded_object *found)
{
    for (size_t i = 0, count = remembered_count; i < count && i < REMEMBERED_OBJECTS; i++) {
        const struct link_map *map = remembered[i].map, *next;
        if (address < remembered[i].start || address >= remembered[i].limit)
            continue;
        if (!read_map(map, found, &next) || !spans(found, address) || !is_in_list(map))
            remembered[i].limit = 0;
        else if (holds(found, address))
            return true;
    }
    return false;
}

static uint64_t check_of(const struct gap *gap)
{
    const uint64_t words[] = {gap->start, gap->limit, (uintptr_t)gap->last.map, gap->expiry};
    return hash_words(0, words, ARRAY_SIZE(words));
}

static bool recall_gap(uintptr_t address)
{
    for (size_t i = 0; i < REMEMBERED_GAPS && *namespace_count == 1; i++) {
        struct gap gap = gaps[i];
        struct loaded_object last;
        const struct link_map *next;
        if (address >= gap.start && address < gap.limit && gap.check == check_of(&gap) &&
            time_coarse() < gap.expiry && read_map(gap.last.map, &last, &next) && !next &&
            last.start == gap.last.start && last.limit == gap.last.limit && is_in_list(last.map))
            return true;
    }
    return false;
}

static bool walk_list(const struct link_map *map, uintptr_t address, struct loaded_object *found)
{
    struct gap gap = {.limit = UINTPTR_MAX, .expiry = time_coarse() + GAP_LIFE};
    for (int steps = 0; map; steps++) {
        if (steps == MOST_OBJECTS || !read_map(map, found, &map))
            return false;
        if (holds(found, address)) {
            size_t slot = remembered_count++ % REMEMBERED_OBJECTS;
            remembered[slot].map = found->map;
            remembered[slot].start = found->start;
            remembered[slot].limit = found->limit;
            return true;
        }
        if (spans(found, address)) {
            gap.start = address & -(uintptr_t)SMALL_PAGE;
            gap.limit = gap.start + SMALL_PAGE;
        }
        if (found->limit <= address && found->limit > gap.start)
            gap.start = found->limit;
        if (found->start > address && found->start < gap.limit)
            gap.limit = found->start;
        gap.last = *found;
    }
    gap.check = check_of(&gap);
    if (*namespace_count == 1)
        gaps[gap_count++ % REMEMBERED_GAPS] = gap;
    return false;
}

static bool walk_lists(uintptr_t address, struct loaded_object *found)
{
    for (size_t i = 0; i < *namespace_count; i++)
        if (walk_list(namespaces[i * namespace_words], address, found))
            return true;
    return false;
}

RARE static bool search_list(uintptr_t address, struct loaded_object *found)
{
    if (!span_word ||
        (!recall_object(address, found) && (recall_gap(address) || !walk_lists(address, found))))
        return false;
    struct program_headers headers = loader_headers_at(found->start);
    for (const ElfW(Phdr) *each = headers.entries; each < headers.entries + headers.count; each++)
        if (each->p_type == PT_GNU_EH_FRAME)
            found->eh_frame_hdr = (const void *)(found->map->l_addr + each->p_vaddr);
    /* dlclose unmaps an object before it takes it off the list. */
    return headers.count;
}

HOT bool loader_find(uintptr_t address, struct loaded_object *found)
{
    if (!find_object)
        return search_list(address, found);
    struct glibc_answer answer;
    if (find_object(address, &answer) != 0)
        return false;
    *found = (struct loaded_object){answer.map, answer.start, answer.limit, answer.eh_frame_hdr};
    return true;
}
