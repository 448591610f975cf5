/* One walk up a stack, frame by frame. It stops at a frame that needs a register which is not
 * known, and can go on if its user finds that register. Signal-safe. */
#pragma once

#include "unwind/guess/guess.h"
#include "unwind/objects.h"
#include "unwind/rule.h"
#include "unwind/stack.h"
#include "unwind/stack_reader.h"

/* Most stacks move among a few objects. */
enum {
    REMEMBERED_PLACEMENTS = 4
};

struct walk {
    const struct registers *start;
    struct stack_extent *extent;
    struct stack *stack;
    struct registers registers; /* of the frame that the walk has come to */
    bool is_caller;             /* that frame is in a call, and was not interrupted */
    struct stack_reader reader;
    struct guesser guesser;
    struct placement placements[REMEMBERED_PLACEMENTS];
    unsigned placements_found;
    /* Simple rules restore only the registers that ordinary frames need. For the rare frame that
     * needs another, the walk starts over with libunwind alone. */
    bool restores_every_register;
    uint32_t wrong_table_depth; /* that of a frame whose table is not to be used, from 1; or 0 */
    bool outer_is_checked;
    uint32_t reused; /* how many of the frames are from `stack->outer` */
    /* Set if the walk has stopped for want of the frame pointer. */
    bool needs_frame_pointer;
    struct {
        uintptr_t address;
        union rule rule;
    } stopped_at;
};

/* Fills `stack`, as `unwind` does. The arguments must last as long as the walk. */
void walk_start(struct walk *walk, const struct registers *start, struct stack_extent *extent,
                struct stack *stack);

/* Goes on with a walk that `needs_frame_pointer`. */
void walk_resume(struct walk *walk, uintptr_t frame_pointer);

/* Starts over with a walk that has ended in FORMAT_CUT_BAD_FRAME, and emulates its last frame.
 * Hand-written assembly often has a table that says nothing of what it pushes. */
void walk_distrust_last_table(struct walk *walk);
