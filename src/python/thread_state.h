/* Finds a thread's PyThreadStates: it has one in each interpreter that it runs. Signal-safe. */
#pragma once

#include "python/peek.h"
#include "unwind/unwind.h"

#include <sys/types.h>

enum {
    MOST_THREAD_STATES = 8
};

/* Those of newer interpreters come first, and the main one's last. */
struct thread_states {
    uint32_t count;
    uintptr_t states[MOST_THREAD_STATES];
};

bool thread_state_runs_python(struct peek *peek, uintptr_t state);

/* One state that runs Python code on another thread, whose native stack this is; or 0. */
uintptr_t thread_state_find(struct peek *peek, pid_t thread_id, const struct stack *stack);

/* The calling thread's, or 0. It may have been freed. */
uintptr_t thread_state_find_own(struct peek *peek, pid_t thread_id, const struct stack *stack);

/* The same, but perhaps as of the last such call. It makes no system call. */
uintptr_t thread_state_last_own(void);

/* All of them. It goes through every state of the process. */
void thread_state_find_all(struct peek *peek, pid_t thread_id, const struct stack *stack,
                           struct thread_states *found);
