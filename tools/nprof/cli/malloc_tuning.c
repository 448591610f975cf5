#include "cli/malloc_tuning.h"

#include <glib.h>
#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    LARGEST_REUSED_BLOCK = 16 << 20,
    HEAP_STEP = 32 << 20,
    /* Clearing a huge page takes longer than a small report saves by it. */
    SMALL_PAGES_UP_TO = 512 << 10,
};

void tune_malloc(void)
{
    /* By default big blocks go back to the kernel at once, and each stage faults its own in. */
    mallopt(M_MMAP_THRESHOLD, LARGEST_REUSED_BLOCK);
    mallopt(M_TOP_PAD, HEAP_STEP);

    /* Grow the heap by one step now, and ask for huge pages there. */
    uintptr_t start = ((uintptr_t)sbrk(0) + SMALL_PAGES_UP_TO) & -(uintptr_t)getpagesize();
    g_free(g_malloc(SMALL_PAGES_UP_TO));
    uintptr_t end = (uintptr_t)sbrk(0);
    if (end > start)
        madvise((void *)start, end - start, MADV_HUGEPAGE);
}
