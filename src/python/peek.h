/* Reads the interpreter's memory without faulting. A signal can find it halfway through a change,
 * so any pointer may be wrong. One `struct peek` serves one sample. Signal-safe. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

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
    /* The thread called us, and was not interrupted. What a live object points to is then sound,
     * and can be read with `is_trusting` set, which spares the tests. */
    bool is_synchronous, is_trusting;
    uintptr_t readable_pages[PEEK_PAGES];
};

bool peek_copies_open(struct peek_copies *copies);
void peek_copies_close(struct peek_copies *copies);

bool peek_bytes(struct peek *peek, uintptr_t address, void *into, size_t size);

/* These give 0 where they cannot read. The number must be aligned, as Python's are. */
uint8_t peek_byte(struct peek *peek, uintptr_t address);
int32_t peek_int(struct peek *peek, uintptr_t address);
uintptr_t peek_word(struct peek *peek, uintptr_t address);
