/* The ways to make a child, or to end, that run no handler of pthread_atfork or atexit. */
#include "base/process.h"
#include "base/libc/next.h"
#include "process/lifecycle.h"
#include "sample/cpu/cpu_clock.h"
#include "sample/work_stack.h"

#include <stdarg.h>

EXPORT pid_t _Fork(void)
{
    bool is_followed = lifecycle_follows_clone(0);
    pid_t child = NEXT(_Fork)();
    /* Before glibc 2.34 that was a whole fork, which has been followed already. */
    if (child == 0 && is_followed && !process_is_ours())
        work_stack_call_in_child(lifecycle_after_fork);
    return child;
}

struct child_start {
    int (*routine)(void *);
    void *argument;
};

/* The child has a copy of the parent's stack, and so of `start`. */
static int run_child(void *start)
{
    const struct child_start *child = start;
    work_stack_call_in_child(lifecycle_after_clone);
    int status = child->routine(child->argument);
    work_stack_call(lifecycle_finish);
    return status;
}

/* A thread that shares the caller's thread-local storage. A thread scan finds out when it has
 * ended. */
static void follow_bare_thread(pid_t id)
{
    BLOCK_SIGNALS(saved);
    HOLD(&threads_lock);
    struct thread *thread = threads_find_unannounced(id);
    if (thread || (thread = threads_allocate())) {
        threads_enter(thread, id, true);
        cpu_clock_add_thread(thread);
    }
}

EXPORT int clone(int (*routine)(void *), void *stack, int flags, void *argument, ...)
{
    va_list rest;
    va_start(rest, argument);
    pid_t *parent_id = va_arg(rest, pid_t *);
    void *storage = va_arg(rest, void *);
    pid_t *child_id = va_arg(rest, pid_t *);
    va_end(rest);
    struct child_start start = {routine, argument};
    if (routine && lifecycle_follows_clone(flags))
        return NEXT(clone)(run_child, stack, flags, &start, parent_id, storage, child_id);
    int child = NEXT(clone)(routine, stack, flags, argument, parent_id, storage, child_id);
    if (child > 0 && (flags & (CLONE_THREAD | CLONE_SETTLS | CLONE_VFORK)) == CLONE_THREAD &&
        signals_borrowed() && thread_current && process_is_ours())
        follow_bare_thread(child);
    return child;
}

EXPORT void _exit(int status)
{
    work_stack_call(lifecycle_finish);
    NEXT(_exit)(status);
    __builtin_unreachable();
}

EXPORT void _Exit(int status)
{
    _exit(status);
}
