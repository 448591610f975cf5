/* Reads the interpreter's memory without faulting. A signal can find it halfway through a change,
 * so any pointer may be wrong. One `struct peek` serves one sample. Signal-safe. */
#pragma once

#include "base/memory.h"

enum {
    PEEK_PAGES = 64,
    PEEK_BLOCKS = 8,
    PEEK_BLOCK_SIZE = 512
};

/* Another thread may wake and unmap what it was using at any moment, so the kernel copies it. */
struct peek_copies {
    int file; /* /proc/thread-self/mem */
    uintptr_t addresses[PEEK_BLOCKS];
    unsigned char blocks[PEEK_BLOCKS][PEEK_BLOCK_SIZE];
};

/* All zeros reads for the calling thread. Its frames keep their objects alive while it is stopped,
 * so one test for each page is enough. */
struct peek {
    struct peek_copies *copies; /* set to read for another thread */
    bool is_trusting;
    uintptr_t readable[PEEK_PAGES]; /* an address in each page that has passed, or 0 */
};

bool peek_copies_open(struct peek_copies *copies);
void peek_copies_close(struct peek_copies *copies);

static inline uintptr_t *peek_page_slot(struct peek *peek, uintptr_t address)
{
    return &peek->readable[(address / SMALL_PAGE ^ address / SMALL_PAGE / PEEK_PAGES) % PEEK_PAGES];
}

/* Spares the test of a page that the calling thread is known to be using. */
static inline void peek_trust_page(struct peek *peek, uintptr_t address)
{
    *peek_page_slot(peek, address) = address;
}

/* Spares all tests, while reading what a live object of the calling thread's points to. */
static inline void peek_trust_all(struct peek *peek, bool is_trusting)
{
    peek->is_trusting = is_trusting && !peek->copies;
}

bool peek_bytes(struct peek *peek, uintptr_t address, void *into, size_t size);

/* These give 0 where they cannot read. The number must be aligned, as Python's are. */
uint8_t peek_byte(struct peek *peek, uintptr_t address);
int32_t peek_int(struct peek *peek, uintptr_t address);
uintptr_t peek_word(struct peek *peek, uintptr_t address);

/* A sample waits less if it asks for many things at once. Any address will do. */
static inline void peek_soon(uintptr_t address)
{
    __builtin_prefetch((const void *)address);
}
