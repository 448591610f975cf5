/* Decodes a code object's table of lines, in each of its three formats. Signal-safe. */
#pragma once

#include "python/peek.h"

/* The line that `frame` is at, counted from the first line of its `code`. */
int32_t python_line_offset(struct peek *peek, uintptr_t frame, uintptr_t code);
