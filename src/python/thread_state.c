#include "python/thread_state.h"

#include "python/interpreter.h"

enum {
    HINT_COUNT = 16384,
    /* The lists change while we read them, and could lead in a circle. */
    MOST_STEPS = 1 << 16
};

static uintptr_t innermost_frame(struct peek *peek, uintptr_t state)
{
    const struct python_layout *layout = &cpython.layout;
    uintptr_t frame = peek_word(peek, state + layout->thread_frame);
    return layout->cframe_previous ? peek_word(peek, frame + layout->cframe_frame) : frame;
}

/* 0 unless it is running Python code. A state that is made for a new thread carries its maker's
 * handle at first, but has no frame. */
static pid_t thread_of(struct peek *peek, uintptr_t state)
{
    uintptr_t handle = peek_word(peek, state + cpython.layout.thread_handle);
    return innermost_frame(peek, state) ? peek_int(peek, handle + cpython.thread_id_offset) : 0;
}

uintptr_t thread_state_find(struct peek *peek, pid_t thread_id)
{
    /* Guesses by thread id. A search notes all that it passes, or many threads would take
     * quadratic time. */
    static _Atomic uintptr_t hints[HINT_COUNT];
    if (!cpython.thread_id_offset)
        return 0;
    uintptr_t state = hints[thread_id % HINT_COUNT];
    if (thread_of(peek, state) == thread_id)
        return state;
    const struct python_layout *layout = &cpython.layout;
    int steps = MOST_STEPS;
    for (uintptr_t interpreter = (uintptr_t)cpython.first_interpreter(); interpreter && steps-- > 0;
         interpreter = peek_word(peek, interpreter + layout->interpreter_next)) {
        for (state = peek_word(peek, interpreter + layout->interpreter_threads);
             state && steps-- > 0; state = peek_word(peek, state + THREAD_NEXT)) {
            pid_t owner = thread_of(peek, state);
            if (owner > 0)
                hints[owner % HINT_COUNT] = state;
            if (owner == thread_id)
                return state;
        }
    }
    return 0;
}
