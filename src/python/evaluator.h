/* Finds the machine code of _PyEval_EvalFrameDefault. Before 3.11 each call of it runs one Python
 * frame, and nothing else ties the two stacks together. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct code_range {
    uintptr_t start, size;
};

static inline bool code_range_holds(struct code_range range, uintptr_t address)
{
    return address - range.start < range.size;
}

/* The compiler moves a function's rarely run blocks far away, under no exported name. These are
 * profile addresses. */
struct evaluator {
    struct code_range hot, cold;
};

struct placement;

/* `placement` is that of the object that holds the function. */
bool evaluator_find(const struct placement *placement, uintptr_t function,
                    struct evaluator *evaluator);
