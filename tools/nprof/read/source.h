/* What each format's reader is given, and the limits that they all keep
 * (doc/reference/import-and-export.md). */
#pragma once

#include "profile/diagnostics.h"
#include "profile/profile.h"

enum {
    /* A file's size, after inflating. The largest real profiles are a tenth of this. */
    READ_MAX_BYTES = 1 << 30,
    /* Frames in a stack: as many native and Python frames as the library's records can hold. */
    READ_MAX_DEPTH = 1 << 17,
};

struct source {
    const char *name; /* for warnings; the caller adds it to errors */
    const uint8_t *data;
    size_t size;
    bool has_rest; /* `data` is only its start, and the descriptor `rest` gives what follows */
    int rest;
    bool is_cut; /* it ends early; a reader that finds so sets this and keeps what came before */
};

static inline bool check_depth(uint64_t depth, GError **error)
{
    return depth <= READ_MAX_DEPTH ||
           fail(error, "a stack is deeper than the limit of %d frames", READ_MAX_DEPTH);
}
