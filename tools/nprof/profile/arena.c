#include "profile/arena.h"

#include <glib.h>
#include <stdint.h>

/* Under the size where malloc maps fresh pages, so that one file's blocks serve the next file. */
enum {
    BLOCK_BYTES = 96 * 1024
};

struct arena_block {
    struct arena_block *older;
    size_t size;
    uint64_t words[];
};

static void rewind_block(struct arena *arena)
{
    arena->next = (char *)arena->blocks->words;
    arena->room = arena->blocks->size;
}

void *arena_allocate(struct arena *arena, size_t size)
{
    size = (size + sizeof(uint64_t) - 1) & ~(sizeof(uint64_t) - 1);
    if (size >= arena->room) {
        size_t block_size = MAX(size, BLOCK_BYTES);
        struct arena_block *block = g_malloc(sizeof *block + block_size);
        *block = (struct arena_block){arena->blocks, block_size};
        arena->blocks = block;
        rewind_block(arena);
    }
    void *object = arena->next;
    arena->next += size;
    arena->room -= size;
    return object;
}

static void free_blocks(struct arena_block *block)
{
    while (block) {
        struct arena_block *older = block->older;
        g_free(block);
        block = older;
    }
}

void arena_reset(struct arena *arena)
{
    if (!arena->blocks)
        return;
    free_blocks(g_steal_pointer(&arena->blocks->older));
    rewind_block(arena);
}

void arena_deinit(struct arena *arena)
{
    free_blocks(arena->blocks);
    *arena = (struct arena){0};
}
