/* The list of modules that pprof expects at the end of a profile. Signal-safe. */
#pragma once

#include "base/memory.h"

/* Writes the first `object_count` objects in the form of /proc/self/maps, from `offset` in the
 * buffer. Returns the offset of the end, or 0 if there is no memory. */
size_t maps_text_write(struct buffer *buffer, size_t offset, size_t object_count);
