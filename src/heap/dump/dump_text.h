/* Writes a heap profile in the format of doc/reference/heap-dump-format.md. Signal-safe; the caller
 * holds heap_lock. */
#pragma once

#include "heap/profiles.h"

/* Go pprof fails on a line over 64 KB, which a deeper stack could make. */
enum {
    MAX_HEAP_DEPTH = 3072
};

/* Returns the length of the text, or 0 if there is no memory. */
size_t dump_text_write(struct buffer *buffer, struct heap_profile *profile);
