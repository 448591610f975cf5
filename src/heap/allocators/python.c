/* Python calls its allocators through rows of function pointers. PyMem_SetAllocator would put a row
 * of ours on top, but it needs the GIL; tracemalloc may later restore the row from before ours; and
 * a free-threaded collector crashes if anything lies on top of the debug hooks. So we take the
 * lowest place instead: wherever the interpreter keeps the row of its real allocator, we swap one
 * pointer at a time. The context stays, so a call through any mix of old and new is right. */
#include "heap/allocators/python.h"

#include "base/events.h"
#include "base/libc/segment.h"
#include "heap/allocators/python_wrappers.h"
#include "heap/events.h"

#include <dlfcn.h>

enum {
    MOST_LAYERS = 4,
    /* The rows lie near the start of a program's zeroed variables, which may be vast. */
    MOST_ZEROED_BYTES = 4 * 1024 * 1024,
    /* pymalloc's arenas have a power of two in this range, which depends on the version. */
    SMALLEST_ARENA = 256 * 1024,
    LARGEST_ARENA = 2 * 1024 * 1024
};

/* The context of the debug hooks. That of tracemalloc is a row alone. */
struct debug_context {
    char domain_letter;
    struct python_row below;
};

static struct python_row installed[DOMAIN_COUNT];

static struct {
    void (*get_allocator)(enum python_domain domain, struct python_row *row);
    int (*is_initialized)(void), (*is_finalizing)(void);
    struct dl_phdr_info object;
    atomic_bool is_found; /* the members above are set, and stay */

    struct lock lock; /* only tried by mmap's wrapper, which may have interrupted its holder */
    atomic_bool is_wanted, is_hooked, uses_mimalloc, sees_malloc;
} python;

bool python_allocator_holds(uintptr_t code)
{
    return python.is_found && segment_holding(&python.object, PT_LOAD, code);
}

/* The loader keeps a library loaded for good once we have looked up a name in it. */
static void *find(const char *name)
{
    void *symbol = dlsym(RTLD_DEFAULT, name);
    if (!symbol)
        dlerror();
    return symbol;
}

/* Two threads may do this at once, and store the same. */
void python_allocator_find(void)
{
    void *get_allocator = python.is_found ? NULL : find("PyMem_GetAllocator");
    if (!get_allocator)
        return;
    python.get_allocator = get_allocator;
    python_wrapping.raw_allocate = find("PyMem_RawMalloc");
    python_wrapping.raw_release = find("PyMem_RawFree");
    python.is_initialized = find("Py_IsInitialized");
    python.is_finalizing = find("Py_IsFinalizing") ?: find("_Py_IsFinalizing");
    python.is_found = python_wrapping.raw_allocate && python_wrapping.raw_release &&
                      python.is_initialized && python.is_finalizing &&
                      segment_find_object((uintptr_t)python.is_finalizing, &python.object);
}

/* Looks beneath the interpreter's own layers, but not beneath another tool's. */
static struct python_row lowest_row(enum python_domain domain)
{
    struct python_row row;
    python.get_allocator(domain, &row);
    for (int layer = 0; layer < MOST_LAYERS && python_allocator_holds((uintptr_t)row.context) &&
                        python_allocator_holds((uintptr_t)row.allocate);
         layer++) {
        uintptr_t first_word = *(const uintptr_t *)row.context;
        row = first_word && first_word <= UINT8_MAX
                  ? ((const struct debug_context *)row.context)->below
                  : *(const struct python_row *)row.context;
    }
    return row;
}

static bool is_pythons_own(const struct python_row *row)
{
    return !row->context && python_allocator_holds((uintptr_t)row->allocate) &&
           python_allocator_holds((uintptr_t)row->release);
}

/* Frees are seen before the first block is. */
static void swap_row(struct python_row *row, struct python_row from, const struct python_row *to)
{
#define SWAP(member)                                                                               \
    __atomic_compare_exchange_n(&row->member, &from.member, to->member, false, __ATOMIC_SEQ_CST,   \
                                __ATOMIC_SEQ_CST)
    SWAP(release);
    SWAP(resize);
    SWAP(allocate_zeroed);
    SWAP(allocate);
#undef SWAP
}

/* In all of the interpreter's variables. Returns how many rows there were. */
static size_t swap_rows(const struct python_row *from, const struct python_row *to)
{
    const struct dl_phdr_info *object = &python.object;
    size_t count = 0;
    for (const ElfW(Phdr) *each = object->dlpi_phdr; each < object->dlpi_phdr + object->dlpi_phnum;
         each++) {
        uintptr_t start = object->dlpi_addr + each->p_vaddr;
        size_t zeroed = each->p_memsz - each->p_filesz;
        uintptr_t limit =
            start + each->p_filesz + (zeroed < MOST_ZEROED_BYTES ? zeroed : MOST_ZEROED_BYTES);
        if (each->p_type != PT_LOAD || !(each->p_flags & PF_W))
            continue;
        for (uintptr_t place = round_up(start, sizeof place);
             place + sizeof(struct python_row) <= limit; place += sizeof place) {
            struct python_row *row = (struct python_row *)place;
            if (row->release != from->release || row->allocate != from->allocate || row->context ||
                segment_holding(object, PT_GNU_RELRO, place))
                continue;
            swap_row(row, *from, to);
            count++;
        }
    }
    return count;
}

static void hook_domain(enum python_domain domain)
{
    struct python_row row = lowest_row(domain);
    if (!is_pythons_own(&row))
        return;
    python_wrapping.originals[domain] = row;
    installed[domain] = python_wrappers[domain];
    if (python_wrapping.moves_samples)
        installed[domain].release = row.release;
    swap_rows(&row, &installed[domain]);
}

static void unhook(void)
{
    for (enum python_domain domain = 0; domain < DOMAIN_COUNT; domain++)
        if (python_wrapping.originals[domain].allocate &&
            swap_rows(&installed[domain], &python_wrapping.originals[domain]))
            python.is_hooked = false;
}

static void hook(void)
{
    /* Under the debug hooks, malloc knows a block by another address. */
    struct python_row top;
    python.get_allocator(DOMAIN_RAW, &top);
    bool can_move = python.sees_malloc && is_pythons_own(&top);
    if (python_wrapping.moves_samples && !can_move)
        unhook();
    struct python_row raw = lowest_row(DOMAIN_RAW), memory = lowest_row(DOMAIN_MEMORY),
                      object = lowest_row(DOMAIN_OBJECT);
    /* It is ours already; or another tool's, and whatever we had beneath that is still there. */
    if (!is_pythons_own(&object))
        return;
    /* PYTHONMALLOC=malloc leaves nothing to add. */
    python.is_hooked = true;
    if (object.allocate == raw.allocate)
        return;
    /* pymalloc serves two domains with one set of functions, and the third is malloc's. */
    python.uses_mimalloc = memory.allocate != object.allocate;
    python_wrapping.moves_samples = !python.uses_mimalloc && can_move;
    for (enum python_domain domain = python.uses_mimalloc ? DOMAIN_RAW : DOMAIN_MEMORY;
         domain < DOMAIN_COUNT; domain++)
        hook_domain(domain);
}

void python_allocator_hook(bool sees_malloc)
{
    if (!python.is_found)
        return;
    heap_dump_when(python.is_finalizing);
    HOLD(&python.lock);
    python.is_wanted = true;
    python.sees_malloc = sees_malloc;
    hook();
}

void python_allocator_unhook(void)
{
    if (!python.is_found)
        return;
    HOLD(&python.lock);
    python.is_wanted = false;
    unhook();
}

/* Given PYTHONMALLOC or -X dev, Python overwrites its rows as it starts, after our constructor.
 * Its first arena follows at once. */
static void hook_again_if_lost(void)
{
    if (python.is_initialized() || python.is_finalizing() || !lock_try(&python.lock))
        return;
    if (python.is_wanted)
        hook();
    lock_release(&python.lock);
}

enum mapping_use python_allocator_mapping_use(size_t size)
{
    hook_again_if_lost();
    bool is_arena = python.uses_mimalloc ||
                    (size >= SMALLEST_ARENA && size <= LARGEST_ARENA && !(size & (size - 1)));
    return !is_arena ? MAPPING_PLAIN : python.is_hooked ? MAPPING_SEEN_ARENA : MAPPING_OPAQUE_ARENA;
}

static void after_fork(void)
{
    lock_reset(&python.lock);
}

ON_PROCESS_EVENTS(.after_fork = after_fork);
