/* The result of a stack walk. */
#pragma once

#include "format/profile_format.h"

#include <stdbool.h>

struct stack {
    /* Profile addresses (see objects.h): the leaf's instruction, then return addresses. A frame
     * that a signal interrupted has its address plus 1, since readers subtract 1 from callers. */
    uint64_t *frames;
    uintptr_t *stack_pointers;    /* filled beside `frames`, unless NULL */
    struct outer_frames *outer;   /* or NULL; it saves work if it is always used for one thread */
    bool wants_process_addresses; /* exact, and in place of profile addresses */
    uint32_t capacity;
    uint32_t depth;
    enum format_cut cut;
};
