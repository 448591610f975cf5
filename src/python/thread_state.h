/* Finds a thread's PyThreadState. Signal-safe. */
#pragma once

#include "python/peek.h"

#include <sys/types.h>

/* The state of another thread that is running Python code, or 0. */
uintptr_t thread_state_find(struct peek *peek, pid_t thread_id);
