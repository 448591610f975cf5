#include "python/thread_state.h"

#include "python/interpreter.h"

/* The lists change while we read them, and could lead in a circle. */
enum {
    MOST_STEPS = 1 << 16
};

uintptr_t thread_state_frame(struct peek *peek, uintptr_t state)
{
    const struct python_layout *layout = &cpython.layout;
    uintptr_t frame = peek_word(peek, state + layout->thread_frame);
    return layout->cframe_previous ? peek_word(peek, frame + layout->cframe_frame) : frame;
}

/* A state that is made for a new thread carries its maker's handle at first, but has no frame. */
static bool is_running(struct peek *peek, uintptr_t state, pid_t thread_id)
{
    uintptr_t handle = peek_word(peek, state + cpython.layout.thread_handle);
    return peek_int(peek, handle + cpython.thread_id_offset) == thread_id &&
           thread_state_frame(peek, state);
}

uintptr_t thread_state_find(struct peek *peek, pid_t thread_id, uintptr_t hint)
{
    if (!peek->copies)
        return (uintptr_t)cpython.own_thread_state();
    if (!cpython.thread_id_offset)
        return 0;
    if (is_running(peek, hint, thread_id))
        return hint;
    const struct python_layout *layout = &cpython.layout;
    int steps = MOST_STEPS;
    for (uintptr_t interpreter = (uintptr_t)cpython.first_interpreter(); interpreter && steps-- > 0;
         interpreter = peek_word(peek, interpreter + layout->interpreter_next))
        for (uintptr_t state = peek_word(peek, interpreter + layout->interpreter_threads);
             state && steps-- > 0; state = peek_word(peek, state + THREAD_NEXT))
            if (is_running(peek, state, thread_id))
                return state;
    return 0;
}
