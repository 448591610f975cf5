/* Reads a thread's Python frames, and gives each its place among the native ones. Signal-safe. */
#pragma once

#include "python/peek.h"
#include "record/sample.h"
#include "unwind/unwind.h"

enum {
    LONGEST_SCRIPT_TEXT = 1024,
    SCRIPT_TEXT_SLOTS = 32
};

struct python_frames {
    uint32_t depth;
    bool is_cut;    /* there was no room for the outer frames */
    uintptr_t root; /* the outermost frame; 0 if there is none, or it was not reached */

    /* Names are copied at once, since code objects get freed; and once, where they repeat. */
    struct copied_text {
        uintptr_t string;
        const char *text;
    } copied[SCRIPT_TEXT_SLOTS];
    size_t text_length;
    char text[64 * 1024];
    struct script_frame frames[MAX_SCRIPT_DEPTH];
};

/* Keeps up to `capacity` frames, which may be 0 to find only the root. `stack` has its stack
 * pointers. A chain that is caught halfway through a change gives no frames at all. */
void python_frames_read(struct peek *peek, uintptr_t state, const struct stack *stack,
                        uint32_t capacity, struct python_frames *frames);

/* The frame's code object, or 0. */
uintptr_t python_frame_code(struct peek *peek, uintptr_t frame);

/* From 3.14 on, a frame's references to objects carry a flag in their lowest bit. */
static inline uintptr_t untagged(uintptr_t reference)
{
    return reference & ~(uintptr_t)1;
}
