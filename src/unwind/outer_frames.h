/* The outer frames of a thread's last walk, which the next one mostly has too.
 *
 * A step depends only on a frame's pc, stack pointer and frame pointer, and on the slots that it
 * reads. So once a walk comes to a frame that it knows, and the slots further out are unchanged,
 * the rest of the stack is the same. Only frames with simple rules in objects that are never
 * unloaded are kept. Signal-safe; one walk at a time may use it. */
#pragma once

#include "unwind/rule_cache.h"
#include "unwind/stack.h"

enum {
    MOST_OUTER_FRAMES = 256
};

/* It starts as zeros. Places on the stack are distances below `high`, the end of its extent. */
struct outer_frames {
    uint32_t count;
    struct __attribute__((packed, aligned(4))) outer_frame {
        uintptr_t pc;
        uint32_t stack_pointer;
        uint32_t frame_pointer; /* 0 if no step from here on needs it */
        /* As in its rule, but the second is 0 if the caller needs no frame pointer. */
        uint16_t return_slot, frame_slot;
    } frames[MOST_OUTER_FRAMES]; /* the outermost first */
    /* The stack pointers of the walk in hand, by depth, modulo their number. */
    uint32_t walked[MOST_OUTER_FRAMES];
};

/* Drops the frames whose slots have changed. It reads only from `stack_pointer` up to `high`. */
void outer_frames_check(struct outer_frames *outer, uintptr_t high, uintptr_t stack_pointer);

/* For each frame in turn, after that check. Returns whether it is now the innermost one kept. */
static inline bool outer_frames_reach(struct outer_frames *outer, uintptr_t high, uintptr_t pc,
                                      uintptr_t stack_pointer, uintptr_t frame_pointer)
{
    while (outer->count && outer->frames[outer->count - 1].stack_pointer > high - stack_pointer)
        outer->count--;
    if (!outer->count)
        return false;
    const struct outer_frame *frame = &outer->frames[outer->count - 1];
    return frame->stack_pointer == high - stack_pointer && frame->pc == pc &&
           (!frame->frame_pointer || frame->frame_pointer == high - frame_pointer);
}

/* Keeps only this frame, which has no caller. */
void outer_frames_restart(struct outer_frames *outer, uintptr_t high, uintptr_t pc,
                          uintptr_t stack_pointer);

/* Ends the stack with the frames that are kept, and sets its `cut`. Then keeps those that it had
 * from depth `first` on too, which must be in `walked`. */
void outer_frames_finish(struct outer_frames *outer, uintptr_t high, const struct rule_cache *cache,
                         struct stack *stack, uint32_t first);
