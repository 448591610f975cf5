#include "base/memory.h"

#include "base/hot.h"
#include "base/signal_set.h"

#include <errno.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <sys/auxv.h>
#include <sys/mman.h>

/* A whole number of pages on every system. */
enum {
    BLOCK_SIZE = 64 * 1024
};

/* Our mappings take turns in a range that is this part of the address space, 128 GB on x86-64, and
 * lies as far below the loader. Much further down, sanitizers have their shadow memory. */
enum {
    RANGE_SHARE = 1024
};

static void *next_place(size_t size)
{
    static _Atomic uintptr_t used;
    uintptr_t loader = getauxval(AT_BASE), page = getauxval(AT_PAGESZ);
    uintptr_t range = loader / RANGE_SHARE & -page;
    return range ? (void *)(loader - range - (used += round_up(size, page)) % range) : NULL;
}

void *memory_map_as(size_t size, int protection, int flags, int file)
{
    /* Should the place be taken, the kernel picks another. */
    long address = system_call(SYS_mmap, next_place(size), size, protection, flags, file, 0);
    return address < 0 ? NULL : (void *)address;
}

void *memory_map(size_t size)
{
    void *start = memory_map_as(size, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
    /* We touch little of what we map, and one huge page would make 2 MB of it resident. */
    if (start)
        system_call(SYS_madvise, start, size, MADV_NOHUGEPAGE);
    return start;
}

void memory_populate(void *start, size_t size)
{
    /* Before Linux 5.14 this fails, and the pages come one by one. */
    system_call(SYS_madvise, start, size, MADV_POPULATE_WRITE);
}

HOT bool memory_is_readable(uintptr_t address)
{
    /* The kernel reads the new mask before it rejects the operation, and changes nothing. */
    const int invalid_operation = -1;
    uintptr_t word = address & -sizeof(signal_set);
    return address >= SMALL_PAGE && system_call(SYS_rt_sigprocmask, invalid_operation, word, NULL,
                                                sizeof(signal_set)) == -EINVAL;
}

bool memory_ends_are_readable(uintptr_t start, size_t size)
{
    uintptr_t last = start + size - 1;
    return memory_is_readable(start) &&
           (last / SMALL_PAGE == start / SMALL_PAGE || memory_is_readable(last));
}

/* Returns the new address, or NULL. */
static void *enlarge(const struct buffer *buffer, size_t capacity)
{
    struct buffer place = {memory_map(capacity), capacity};
    if (place.data && system_call(SYS_mremap, buffer->data, buffer->capacity, capacity,
                                  MREMAP_MAYMOVE | MREMAP_FIXED, place.data) >= 0)
        return place.data;
    /* Near RLIMIT_AS there may be room only if the kernel picks the place. */
    buffer_deinit(&place);
    long address =
        system_call(SYS_mremap, buffer->data, buffer->capacity, capacity, MREMAP_MAYMOVE);
    return address < 0 ? NULL : (void *)address;
}

RARE static bool grow(struct buffer *buffer, size_t capacity)
{
    capacity =
        round_up(capacity > 2 * buffer->capacity ? capacity : 2 * buffer->capacity, BLOCK_SIZE);
    void *data = buffer->data ? enlarge(buffer, capacity) : memory_map(capacity);
    if (!data)
        return false;
    system_call(SYS_madvise, data, capacity, MADV_DONTFORK);
    *buffer = (struct buffer){data, capacity};
    return true;
}

HOT bool buffer_reserve(struct buffer *buffer, size_t capacity)
{
    return capacity <= buffer->capacity || grow(buffer, capacity);
}

void buffer_deinit(struct buffer *buffer)
{
    if (buffer->data)
        system_call(SYS_munmap, buffer->data, buffer->capacity);
    *buffer = (struct buffer){0};
}

void *arena_allocate(struct arena *arena, size_t size)
{
    size = round_up(size, alignof(max_align_t));
    if (size > arena->left) {
        size_t block_size = round_up(size, BLOCK_SIZE);
        char *block = memory_map(block_size);
        if (!block)
            return NULL;
        /* In this order the arena is sound at every step, should another thread fork. */
        __atomic_store_n(&arena->left, 0, __ATOMIC_RELEASE);
        __atomic_store_n(&arena->next, block, __ATOMIC_RELEASE);
        __atomic_store_n(&arena->left, block_size, __ATOMIC_RELEASE);
    }
    arena->left -= size;
    return __atomic_fetch_add(&arena->next, size, __ATOMIC_RELEASE);
}
