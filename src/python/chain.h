/* Follows a thread's chain of Python frames, and gives each its place among the native ones.
 * Signal-safe. */
#pragma once

#include "python/peek.h"
#include "record/sample.h"
#include "unwind/unwind.h"

struct python_chain {
    uint32_t depth;
    bool is_cut;    /* there was no room for the outer frames */
    uintptr_t root; /* the outermost frame; 0 if there is none, or it was not reached */
    struct python_link {
        uintptr_t code;
        int32_t offset;    /* of the current instruction, in bytes; negative before the first */
        uint32_t position; /* as in struct script_frame */
    } links[MAX_SCRIPT_DEPTH];
};

/* `head` is the innermost frame, or its cframe where there are such. Keeps up to the capacity of
 * `stack`, which may be 0 to find only the root. `stack` has its stack pointers. Returns false if
 * the chain is caught halfway through a change. */
bool python_chain_follow(struct peek *peek, uintptr_t head, const struct stack *stack,
                         struct python_chain *chain);

/* From 3.14 on, a frame's references to objects carry a flag in their lowest bit. */
static inline uintptr_t python_frame_reference(struct peek *peek, uintptr_t frame, size_t offset)
{
    return peek_word(peek, frame + offset) & ~(uintptr_t)1;
}
