/* Steps out of code that has no unwind table, such as a JIT's or hand-written assembly. A guess is
 * kept only if it leads to the instruction after a call. Signal-safe. */
#pragma once

#include "unwind/architecture.h"
#include "unwind/stack_reader.h"

/* `is_leaf` says that the code was interrupted, and so may not have made a frame. */
bool guess_step(struct registers *registers, struct stack_reader *reader, bool is_leaf);

/* Whether `address` can be read and comes right after a call; see follows_call. */
bool is_return_address(uintptr_t address, uintptr_t *target);

/* Whether the registers are at code that returns from a signal handler. AArch64's has no table. */
bool is_signal_return(const struct registers *registers);
