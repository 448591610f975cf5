#include "sample/work_stack.h"

#include "base/hot.h"
#include "base/process.h"
#include "sample/threads.h"

/* For threads that have never taken a sample. */
LARGE static struct {
    _Alignas(16) char bytes[WORK_STACK_SIZE];
    struct lock lock;
} shared;

static void call(void *function)
{
    ((void (*)(void))function)();
}

void work_stack_call(void (*function)(void))
{
    work_stack_call_with(call, function);
}

void work_stack_call_with(void (*function)(void *), void *argument)
{
    if (!process_is_ours())
        return;
    BLOCK_SIGNALS(saved);
    /* A thread made by clone sees another's record. */
    const struct thread *thread = thread_current;
    if (thread && thread->workspace && thread->id == current_thread_id()) {
        call_on_stack(argument, function, thread->workspace->work_stack + WORK_STACK_SIZE);
    } else if (lock_try(&shared.lock)) {
        call_on_stack(argument, function, shared.bytes + WORK_STACK_SIZE);
        lock_release(&shared.lock);
    } else {
        function(argument);
    }
}

void work_stack_call_in_child(void (*function)(void))
{
    BLOCK_SIGNALS(saved);
    call_on_stack(function, call, shared.bytes + WORK_STACK_SIZE);
    lock_reset(&shared.lock);
}
