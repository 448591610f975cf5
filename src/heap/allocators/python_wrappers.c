#include "heap/allocators/python_wrappers.h"

#include "heap/allocators/layered.h"

#include <string.h>

struct python_wrapping python_wrapping;

/* pymalloc passes a block that is not in its pools on to free. So if the few sampled ones come from
 * malloc, its own frees need no wrapper, which halves what sampling costs. Returns NULL if it
 * cannot be moved. */
static void *move_to_malloc(void *context, void *block, size_t size,
                            const struct python_row *original)
{
    enum {
        ALIGNMENT = 16
    };
    heap_countdown = UINT64_MAX;
    void *moved = python_wrapping.raw_allocate(round_up(size, ALIGNMENT));
    /* Another tool may have taken our place in front of malloc, and so of free. */
    bool is_seen = heap_countdown != UINT64_MAX;
    /* An empty block comes from malloc too. It adds ours to sys.getallocatedblocks(). */
    void *empty = moved && is_seen ? original->allocate(context, 0) : NULL;
    heap_countdown = 0;
    python_wrapping.raw_release(empty ?: moved);
    if (!empty)
        return NULL;
    memcpy(moved, block, size);
    original->release(context, block);
    return moved;
}

static void *note_block(void *context, void *block, size_t size, uint64_t sample_bytes,
                        const struct python_row *original, const struct caller *caller)
{
    sample_bytes = layered_share(sample_bytes);
    if (block && sample_bytes && python_wrapping.moves_samples) {
        void *moved = move_to_malloc(context, block, size, original);
        sample_bytes = moved ? sample_bytes : 0;
        block = moved ?: block;
    }
    heap_allocated(&(struct allocation){(uintptr_t)block, size, false, sample_bytes}, caller);
    return block;
}

SLOW void *allocate(void *context, size_t size, const struct python_row *original)
{
    struct caller caller = CALLER();
    uint64_t sample_bytes = layered_decide(size, &caller);
    void *block = original->allocate(context, size);
    return note_block(context, block, size, sample_bytes, original, &caller);
}

SLOW void *allocate_zeroed(void *context, size_t count, size_t size,
                           const struct python_row *original)
{
    struct caller caller = CALLER();
    uint64_t sample_bytes = layered_decide(count * size, &caller);
    void *block = original->allocate_zeroed(context, count, size);
    return note_block(context, block, count * size, sample_bytes, original, &caller);
}

SLOW void *resize(void *context, void *old, size_t size, const struct python_row *original)
{
    struct caller caller = CALLER();
    uint64_t sample_bytes = layered_decide(size, &caller), serial = heap_serial;
    void *block = original->resize(context, old, size);
    if (block)
        heap_freed((uintptr_t)old, serial);
    return note_block(context, block, size, sample_bytes, original, &caller);
}

SLOW void release(void *context, void *block, const struct python_row *original)
{
    heap_freed((uintptr_t)block, ANY_SERIAL);
    original->release(context, block);
}

#define DEFINE_WRAPPERS(name, domain)                                                              \
    QUICK void *name##_allocate(void *context, size_t size)                                        \
    {                                                                                              \
        return countdown_passes(size)                                                              \
                   ? python_wrapping.originals[domain].allocate(context, size)                     \
                   : allocate(context, size, &python_wrapping.originals[domain]);                  \
    }                                                                                              \
    QUICK void *name##_allocate_zeroed(void *context, size_t count, size_t size)                   \
    {                                                                                              \
        return countdown_passes(count * size)                                                      \
                   ? python_wrapping.originals[domain].allocate_zeroed(context, count, size)       \
                   : allocate_zeroed(context, count, size, &python_wrapping.originals[domain]);    \
    }                                                                                              \
    QUICK void *name##_resize(void *context, void *old, size_t size)                               \
    {                                                                                              \
        return !blocks_might_hold((uintptr_t)old) && countdown_passes(size)                        \
                   ? python_wrapping.originals[domain].resize(context, old, size)                  \
                   : resize(context, old, size, &python_wrapping.originals[domain]);               \
    }                                                                                              \
    QUICK void name##_release(void *context, void *block)                                          \
    {                                                                                              \
        if (__builtin_expect(blocks_might_hold((uintptr_t)block), false))                          \
            release(context, block, &python_wrapping.originals[domain]);                           \
        else                                                                                       \
            python_wrapping.originals[domain].release(context, block);                             \
    }
DEFINE_WRAPPERS(raw, DOMAIN_RAW)
DEFINE_WRAPPERS(memory, DOMAIN_MEMORY)
DEFINE_WRAPPERS(object, DOMAIN_OBJECT)

const struct python_row python_wrappers[DOMAIN_COUNT] = {
    {NULL, raw_allocate, raw_allocate_zeroed, raw_resize, raw_release},
    {NULL, memory_allocate, memory_allocate_zeroed, memory_resize, memory_release},
    {NULL, object_allocate, object_allocate_zeroed, object_resize, object_release},
};
