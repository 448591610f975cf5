#include "python/thread_state.h"

#include "base/hot.h"
#include "base/kernel/system.h"
#include "python/chain.h"
#include "python/interpreter.h"

#include <pthread.h>

enum {
    HINT_COUNT = 16384,
    /* The lists change while we read them, and could lead in a circle. */
    MOST_STEPS = 1 << 16
};

/* For a Python that cannot be asked. */
static THREAD_LOCAL uintptr_t own_state;

/* Goes through the states of all interpreters. It starts as zeros, but for `peek`. */
struct state_cursor {
    struct peek *peek;
    uintptr_t interpreter, state;
    int steps;
};

static bool next_state(struct state_cursor *cursor)
{
    const struct python_layout *layout = &cpython.layout;
    struct peek *peek = cursor->peek;
    cursor->state = cursor->state ? peek_word(peek, cursor->state + THREAD_NEXT) : 0;
    while (++cursor->steps < MOST_STEPS && !cursor->state) {
        cursor->interpreter = cursor->interpreter
                                  ? peek_word(peek, cursor->interpreter + layout->interpreter.next)
                                  : (uintptr_t)cpython.first_interpreter();
        if (!cursor->interpreter)
            return false;
        cursor->state = peek_word(peek, cursor->interpreter + layout->interpreter.threads);
    }
    return cursor->steps < MOST_STEPS;
}

bool thread_state_runs_python(struct peek *peek, uintptr_t state)
{
    const struct python_layout *layout = &cpython.layout;
    uintptr_t frame = peek_word(peek, state + layout->thread.frame);
    if (layout->cframe.previous)
        frame = peek_word(peek, frame + layout->cframe.frame);
    /* From 3.15 on, every chain ends in an empty frame, even if it has no other. */
    return frame && (layout->minor < 15 || peek_word(peek, frame + layout->frame.previous) ||
                     !python_frame_is_empty(peek, frame));
}

/* 0 unless it is running Python code. A state that is made for a new thread carries its maker's
 * pthread_t at first, but has no frame. */
static pid_t thread_of(struct peek *peek, uintptr_t state)
{
    if (!cpython.thread_id_offset || !thread_state_runs_python(peek, state))
        return 0;
    uintptr_t pthread = peek_word(peek, state + cpython.layout.thread.pthread);
    return peek_int(peek, pthread + cpython.thread_id_offset);
}

/* Before 3.13, any thread may borrow the first state of a subinterpreter, which goes on naming the
 * thread that made it. Where there is a cframe, that tells whose stack the state is running on. */
static bool runs_on(struct peek *peek, uintptr_t state, pid_t thread_id, const struct stack *stack)
{
    if (cpython.layout.cframe.previous && stack->depth && has_subinterpreters()) {
        uintptr_t cframe = peek_word(peek, state + cpython.layout.thread.frame);
        if (cframe < stack->stack_pointers[0])
            return false;
        if (cframe < stack->stack_pointers[stack->depth - 1])
            return true;
        if (!stack->cut)
            return false;
    }
    return thread_of(peek, state) == thread_id;
}

uintptr_t thread_state_find(struct peek *peek, pid_t thread_id, const struct stack *stack)
{
    /* Guesses by thread id. A search notes all that it passes, or many threads would take
     * quadratic time. */
    LARGE static _Atomic uintptr_t hints[HINT_COUNT];
    uintptr_t hint = hints[thread_id % HINT_COUNT];
    if (runs_on(peek, hint, thread_id, stack))
        return hint;
    for (struct state_cursor cursor = {.peek = peek}; next_state(&cursor);) {
        pid_t owner = thread_of(peek, cursor.state);
        if (owner > 0)
            hints[owner % HINT_COUNT] = cursor.state;
        if (owner == thread_id && runs_on(peek, cursor.state, thread_id, stack))
            return cursor.state;
    }
    return 0;
}

/* Other threads free their states, so the kernel copies them if it will. */
RARE __attribute__((noinline)) static void search_for_own(struct peek *peek, pid_t thread_id,
                                                          const struct stack *stack)
{
    struct peek_copies copies;
    bool has_copies = peek_copies_open(&copies);
    own_state =
        thread_state_find(has_copies ? &(struct peek){.copies = &copies} : peek, thread_id, stack);
    if (has_copies)
        peek_copies_close(&copies);
}

HOT_IN_PYTHON uintptr_t thread_state_last_own(void)
{
    return cpython.own_thread_state ? (uintptr_t)cpython.own_thread_state() : own_state;
}

HOT_IN_PYTHON uintptr_t thread_state_find_own(struct peek *peek, pid_t thread_id,
                                              const struct stack *stack)
{
    if (!cpython.own_thread_state &&
        (peek_word(peek, own_state + cpython.layout.thread.pthread) != (uintptr_t)pthread_self() ||
         !thread_state_runs_python(peek, own_state)))
        search_for_own(peek, thread_id, stack);
    return thread_state_last_own();
}

void thread_state_find_all(struct peek *peek, pid_t thread_id, const struct stack *stack,
                           struct thread_states *found)
{
    found->count = 0;
    for (struct state_cursor cursor = {.peek = peek};
         found->count < MOST_THREAD_STATES && next_state(&cursor);)
        if (runs_on(peek, cursor.state, thread_id, stack))
            found->states[found->count++] = cursor.state;
}
