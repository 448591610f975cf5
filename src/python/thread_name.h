/* Reads the name of a threading.Thread. Signal-safe. */
#pragma once

#include "python/frames.h"

/* False if `threading` did not start the thread. */
bool python_thread_name_read(struct peek *peek, const struct python_frames *stack, char *name,
                             size_t capacity);
