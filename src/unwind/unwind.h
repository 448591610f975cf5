/* Walks a stack by the unwind tables, through a cache from address to rule. It never faults, waits
 * for no lock of the host's, and keeps the frames found so far when it can go no further. */
#pragma once

#include "unwind/architecture.h"
#include "unwind/outer_frames.h"
#include "unwind/stack.h"
#include "unwind/stack_reader.h"

/* Loading libunwind takes about as long as starting a small program. If this is cleared before
 * unwind_init, cfi/cfi_step.h follows the unusual rules in its place. */
extern bool unwind_wants_libunwind;

/* Call it before the rest, with none of our locks held. */
void unwind_init(void);

/* Fills `stack`, whose arrays and capacity the caller has set. `extent` is that of the thread whose
 * registers these are, or NULL. Signal-safe, and reentrant given an extent of its own. It needs
 * under 1 KB of stack, 8 KB at unusual frames, and 16 KB to find a waiting thread's frame pointer.
 */
void unwind(const struct registers *start, struct stack_extent *extent, struct stack *stack);
