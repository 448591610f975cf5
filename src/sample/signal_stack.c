#include "sample/signal_stack.h"

#include "base/next.h"
#include "sample/signals.h"

#include <sys/auxv.h>

/* What a small handler of the host's needs beyond the kernel's frame, and what ours does. */
enum {
    HOST_HANDLER_ROOM = 2048,
    OUR_HANDLER_ROOM = 512
};

/* Kernels before 5.14 do not give the size of their frame; this covers AVX-512. */
enum {
    ASSUMED_FRAME_SIZE = 3632
};

/* The host's stack, if not even one frame fits on it: a sample there would kill the host. */
static THREAD_LOCAL stack_t withheld;

static size_t frame_size(void)
{
    size_t size = getauxval(AT_MINSIGSTKSZ);
    return size ? size : ASSUMED_FRAME_SIZE;
}

static stack_t our_stack(const struct thread *thread)
{
    return (stack_t){.ss_sp = thread->workspace->signal_stack,
                     .ss_size = sizeof thread->workspace->signal_stack};
}

static bool is_ours(const struct thread *thread, const stack_t *stack)
{
    return thread && stack->ss_sp == our_stack(thread).ss_sp;
}

/* Given the stack in place, returns whether ours should be instead. */
static bool judge(const stack_t *stack)
{
    if (stack->ss_flags & SS_DISABLE || !stack->ss_size)
        return true;
    if (stack->ss_size < frame_size() + OUR_HANDLER_ROOM) {
        withheld = *stack;
        return true;
    }
    if (stack->ss_size < 2 * frame_size() + HOST_HANDLER_ROOM)
        signals_spare_alternate_stacks();
    return false;
}

static stack_t current_stack(void)
{
    stack_t current = {0};
    system_call(SYS_sigaltstack, NULL, &current);
    return current;
}

void signal_stack_install(struct thread *thread)
{
    stack_t current = current_stack(), ours = our_stack(thread);
    if (judge(&current))
        system_call(SYS_sigaltstack, &ours, NULL);
}

void signal_stack_install_on_return(struct thread *thread, ucontext_t *context)
{
    if (judge(&context->uc_stack))
        context->uc_stack = our_stack(thread);
}

void signal_stack_remove(struct thread *thread)
{
    stack_t current = current_stack(), none = {.ss_flags = SS_DISABLE};
    if (is_ours(thread, &current))
        system_call(SYS_sigaltstack, &none, NULL);
}

int signal_stack_host_change(struct thread *thread, const stack_t *stack, stack_t *previous)
{
    if (NEXT(sigaltstack)(stack, previous) != 0)
        return -1;
    if (previous && is_ours(thread, previous))
        *previous = withheld.ss_size ? withheld : (stack_t){.ss_flags = SS_DISABLE};
    if (stack && thread) {
        withheld = (stack_t){0};
        signal_stack_install(thread);
    }
    return 0;
}
