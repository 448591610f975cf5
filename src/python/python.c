#include "python/python.h"

#include "base/hot.h"
#include "base/kernel/system.h"
#include "python/context_labels.h"
#include "python/greenlet.h"
#include "python/interpreter.h"
#include "python/thread_name.h"
#include "python/thread_state.h"

static const char MAIN_NAME[] = "MainThread";

void python_prepare(bool is_wanted)
{
    if (is_wanted)
        interpreter_find();
}

HOT bool python_is_present(void)
{
    return cpython.is_known;
}

/* A thread keeps its last name at times when it has no frames. */
static void update_name(struct python_thread *thread, struct peek *peek)
{
    char name[THREAD_NAME_SIZE];
    if (python_thread_name_read(peek, &thread->stack, name, sizeof name))
        memcpy(thread->name, name, sizeof name);
    else if (!thread->name[0] && thread->id == current_process_id())
        memcpy(thread->name, MAIN_NAME, sizeof MAIN_NAME);
}

/* Other threads free their states, and whole interpreters, so the kernel copies them if it will. */
RARE __attribute__((noinline)) static void find_own_states(struct peek *peek, pid_t id,
                                                           const struct stack *stack,
                                                           struct thread_states *states)
{
    struct peek_copies copies;
    bool has_copies = peek_copies_open(&copies);
    thread_state_find_all(has_copies ? &(struct peek){.copies = &copies} : peek, id, stack, states);
    if (has_copies)
        peek_copies_close(&copies);
}

/* A thread has a state in each interpreter that it has entered, and Python tells of only one. */
RARE static void read_other_interpreters(struct peek *peek, struct thread_states *states,
                                         struct python_thread *thread, const struct stack *stack)
{
    uint32_t calls = count_evaluator_calls(stack);
    if (stack->depth && thread->stack.chain.calls >= calls)
        return;
    if (peek->copies)
        thread_state_find_all(peek, thread->id, stack, states);
    else
        find_own_states(peek, thread->id, stack, states);
    python_frames_read(peek, states, stack, &thread->stack);
    /* The frames that we have would be blamed for the time of those that we lack. */
    if (thread->stack.chain.calls < calls)
        thread->stack.depth = 0;
}

HOT_IN_PYTHON static void read_state(struct peek *peek, uintptr_t state,
                                     struct python_thread *thread, const struct stack *native)
{
    struct stack stack = *native;
    if (greenlet_is_in_use())
        thread->greenlet_depth = greenlet_depth(native, thread_state_runs_python(peek, state));
    stack.depth = thread->greenlet_depth ? thread->greenlet_depth : stack.depth;

    struct thread_states states;
    states.count = state != 0;
    states.states[0] = state;
    python_frames_read(peek, &states, &stack, &thread->stack);
    if (has_subinterpreters())
        read_other_interpreters(peek, &states, thread, &stack);
    if (states.count)
        update_name(thread, peek);
    for (uint32_t i = 0; i < states.count && !thread->labels_length; i++)
        thread->labels_length =
            python_labels_read(peek, states.states[i], thread->labels, sizeof thread->labels);
}

HOT_IN_PYTHON __attribute__((noinline)) static void read_own(struct python_thread *thread,
                                                             const struct stack *stack)
{
    struct peek peek = {0};
    /* Some of what is read lies on the native stack, where the unwinder has just been. */
    for (uint32_t i = 1; i < stack->depth; i++)
        peek_trust_page(&peek, stack->stack_pointers[i] - 1);
    /* Even this is tested: Python still gives it out after another thread has freed it. */
    read_state(&peek, thread_state_find_own(&peek, thread->id, stack), thread, stack);
}

/* Apart, so that the copies take no stack in a signal handler or inside malloc. */
__attribute__((noinline)) static void read_other(struct python_thread *thread,
                                                 const struct stack *stack)
{
    struct peek_copies copies;
    if (peek_copies_open(&copies)) {
        struct peek peek = {.copies = &copies};
        read_state(&peek, thread_state_find(&peek, thread->id, stack), thread, stack);
        peek_copies_close(&copies);
    }
}

static bool passes_through_interpreter(const struct stack *stack)
{
    for (uint32_t i = 0; i < stack->depth; i++)
        if (code_range_holds(cpython.module, stack->frames[i]))
            return true;
    return false;
}

HOT void python_read_thread(struct python_thread *thread, pid_t id, bool is_calling_thread,
                            const struct stack *stack)
{
    if (thread->id != id) {
        thread->id = id;
        thread->name[0] = '\0';
    }
    thread->labels_length = thread->stack.depth = thread->greenlet_depth = 0;
    thread->stack.is_cut = false;
    thread->is_outside = !passes_through_interpreter(stack);
    /* This spares the threads of native libraries a search among all of Python's. */
    if (thread->is_outside && !stack->cut && stack->depth)
        return;
    WARM_SECTION(nprof_hot_python);
    /* On its way out, Python frees the states of threads that still run. */
    if (!cpython.is_initialized())
        return;
    if (is_calling_thread)
        read_own(thread, stack);
    else
        read_other(thread, stack);
}

HOT bool python_read_name(struct python_thread *thread, pid_t id, bool is_calling_thread,
                          bool must_be_fresh, char name[THREAD_NAME_SIZE])
{
    if (!cpython.is_known)
        return false;
    if (must_be_fresh || thread->id != id)
        python_read_thread(thread, id, is_calling_thread, &(struct stack){0});
    if (thread->name[0])
        memcpy(name, thread->name, THREAD_NAME_SIZE);
    return thread->name[0];
}
