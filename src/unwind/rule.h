/* How to get from one instruction's frame to its caller's, in one word. */
#pragma once

#include "unwind/architecture.h"

enum rule_kind {
    RULE_NO_TABLE,
    RULE_SIMPLE,       /* the fields below say it all */
    RULE_REALIGNED,    /* see below */
    RULE_OUTERMOST,    /* a thread's first function */
    RULE_COMPLEX,      /* for libunwind: expressions, other registers, huge frames */
    RULE_SIGNAL_FRAME, /* the next frame was interrupted, and is not a caller */
};

/* The frame's address is the stack pointer from before the call: register `base` plus `offset`.
 * A saved register is so many words below that address, or 0 if it was not saved.
 *
 * GCC's frames for wide vectors are realigned. There the frame's address is stored `offset` bytes
 * below the frame pointer, which points to the caller's, and `spare_slot` counts from it too. */
union rule {
    struct {
        uint64_t kind : 3;
        uint64_t base : 5;
        uint64_t spare_slot : RULE_SPARE_BITS;
        uint64_t frame_slot : RULE_SLOT_BITS;
        uint64_t return_slot : RULE_SLOT_BITS;
        uint64_t offset : 56 - RULE_SPARE_BITS - 2 * RULE_SLOT_BITS;
    };
    uint64_t word;
};
