/* Reads the name of a threading.Thread. Signal-safe. */
#pragma once

#include "python/peek.h"

/* `root` is a thread's outermost frame. False if `threading` did not start the thread. */
bool python_thread_name_read(struct peek *peek, uintptr_t root, char *name, size_t capacity);
