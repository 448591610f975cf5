/* Starts each new thread through thread_life_begin, once signals are borrowed. */
#include "base/next.h"
#include "base/process.h"
#include "sample/signals.h"
#include "sample/thread_life.h"

static struct thread *prepare(void *(*routine)(void *), void *argument)
{
    return signals_borrowed() && process_is_ours() ? thread_life_prepare(routine, argument) : NULL;
}

EXPORT int pthread_create(pthread_t *handle, const pthread_attr_t *attributes,
                          void *(*routine)(void *), void *argument)
{
    struct thread *thread = prepare(routine, argument);
    if (!thread)
        return NEXT(pthread_create)(handle, attributes, routine, argument);
    int error = NEXT(pthread_create)(handle, attributes, thread_life_begin, thread);
    if (error)
        thread_life_cancel(thread);
    return error;
}

/* A routine's int comes back in the same register as a pointer would. */
EXPORT int thrd_create(thrd_t *handle, thrd_start_t routine, void *argument)
{
    struct thread *thread = prepare((void *(*)(void *))(void (*)(void))routine, argument);
    if (!thread)
        return NEXT(thrd_create)(handle, routine, argument);
    int result = NEXT(thrd_create)(handle, (thrd_start_t)(void (*)(void))thread_life_begin, thread);
    if (result != thrd_success)
        thread_life_cancel(thread);
    return result;
}
