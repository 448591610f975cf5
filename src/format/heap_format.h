/* What heap dumps add to the numbers of profile_format.h. doc/reference/heap-dump-format.md
 * explains them. */
#pragma once

#include "format/profile_format.h"

/* The leaf of a stack that stands for an allocator's arenas. Its caller is the code that mapped
 * them. To an older reader, it is memory with no stack. */
#define FORMAT_ARENA_ADDRESS (FORMAT_LOST_ADDRESS + 0x80)
