#include "signals/signal_stack.h"

#include "base/hot.h"
#include "signals/signals.h"
#include "unwind/architecture.h"

#include <errno.h>
#include <limits.h>
#include <stdatomic.h>
#include <sys/auxv.h>

enum {
    HOST_HANDLER_ROOM = 2048, /* what a small handler needs beyond the kernel's frame */
    OUR_HANDLER_ROOM = 896,
    USUAL_FRAME_SIZE = 3632,  /* with AVX-512 */
    DISARMS_ITSELF = INT_MIN, /* SS_AUTODISARM */
    /* Since Linux 6.13. Unlike mprotect, it uses up none of the host's limited mappings. */
    ADVICE_INSTALL_GUARD = 102
};

static atomic_bool frames_stay;
HOT_DATA static _Atomic enum signal_stack_policy policy;

void signal_stack_set_policy(enum signal_stack_policy wanted)
{
    policy = wanted;
}

/* Kernels before 5.14 do not say. */
static size_t largest_frame(void)
{
    int saved_errno = errno;
    size_t size = getauxval(AT_MINSIGSTKSZ);
    errno = saved_errno;
    return size ? size : USUAL_FRAME_SIZE;
}

/* The largest includes 8 KB for AMX, which a process can use only if its stacks have that room. */
static size_t certain_frame(void)
{
#ifdef __x86_64__
    if (largest_frame() > USUAL_FRAME_SIZE)
        return USUAL_FRAME_SIZE;
#endif
    return largest_frame();
}

static bool holds(const stack_t *stack, uintptr_t stack_pointer)
{
    return stack_pointer - 1 - (uintptr_t)stack->ss_sp < stack->ss_size;
}

/* Returns NULL for a stack of the host's. */
HOT static struct signal_stack *ours(const stack_t *set)
{
    if (set->ss_size != SIGNAL_STACK_SIZE)
        return NULL;
    struct signal_stack *stack = (void *)((char *)set->ss_sp - offsetof(typeof(*stack), bytes));
    return stack->self == stack ? stack : NULL;
}

static stack_t current_stack(void)
{
    stack_t current = {0};
    system_call(SYS_sigaltstack, NULL, &current);
    return current;
}

/* The host's stack is really set while its handlers run, and so may get a sample. Returns whether
 * ours should be set at other times. */
static bool consider_host_stack(const stack_t *host)
{
    if (!host->ss_size || host->ss_size < certain_frame() + OUR_HANDLER_ROOM)
        return true;
    if (host->ss_size < 2 * largest_frame() + HOST_HANDLER_ROOM)
        signals_avoid_alternate_stacks(host->ss_size < 2 * certain_frame() + OUR_HANDLER_ROOM);
    return !(host->ss_flags & DISARMS_ITSELF) && !frames_stay && policy == SIGNAL_STACKS_EVERYWHERE;
}

/* Sets ours in the place of `current`, if it should be, and changes `current` to match. */
static void replace(struct signal_stack *stack, stack_t *current)
{
    if (ours(current) || policy == SIGNAL_STACKS_WITHDRAWN)
        return;
    if (!stack->self && getauxval(AT_PAGESZ) == sizeof stack->guard)
        system_call(SYS_madvise, stack->guard, sizeof stack->guard, ADVICE_INSTALL_GUARD);
    stack->self = stack;
    stack->host = current->ss_flags & SS_DISABLE ? (stack_t){0} : *current;
    stack->host.ss_flags &= ~SS_ONSTACK;
    stack_t wanted = {.ss_sp = stack->bytes, .ss_size = sizeof stack->bytes};
    if (consider_host_stack(&stack->host) && system_call(SYS_sigaltstack, &wanted, NULL) == 0)
        *current = wanted;
}

void signal_stack_install(struct signal_stack *stack)
{
    stack_t current = current_stack();
    replace(stack, &current);
}

void signal_stack_install_in_handler(struct signal_stack *stack, ucontext_t *context, bool is_first)
{
    stack_t *current = &context->uc_stack;
    /* A stack that was set behind our back may be for a handler that has no relay. */
    if (!holds(current, context_stack_pointer(context)) &&
        (is_first || !current->ss_size || current->ss_sp == stack->host.ss_sp))
        replace(stack, current);
}

static stack_t host_stack(const struct signal_stack *stack)
{
    return stack->host.ss_size ? stack->host : (stack_t){.ss_flags = SS_DISABLE};
}

void signal_stack_remove(struct signal_stack *stack)
{
    stack_t current = current_stack(), host = host_stack(stack);
    if (ours(&current))
        system_call(SYS_sigaltstack, &host, NULL);
}

void signal_stack_after_host_call(struct signal_stack *stack, stack_t *previous)
{
    if (previous && ours(previous))
        *previous = host_stack(ours(previous));
    if (stack)
        signal_stack_install(stack);
}

/* A fortified longjmp asks the kernel whether it is leaving an alternate stack, and aborts if not.
 * The kernel lets a thread change its stack only from outside the old one. */
static void enter_host_stack(int number, siginfo_t *details, void *untyped_context)
{
    ucontext_t *context = untyped_context;
    handler_function *handler = (handler_function *)(uintptr_t)context->uc_link;
    context->uc_link = NULL;
    system_call(SYS_sigaltstack, &ours(&context->uc_stack)->host, NULL);
    handler(number, details, context);
}

struct delivery signal_stack_place(char *frame, handler_function *handler, bool wants_alternate)
{
    const ucontext_t *context = frame_context(frame);
    const stack_t *current = &context->uc_stack;
    const struct signal_stack *stack = ours(current);
    uintptr_t interrupted = context_stack_pointer(context), top = interrupted - RED_ZONE;
    if (!holds(current, (uintptr_t)frame) || holds(current, interrupted) ||
        (wants_alternate && (!stack || frames_stay)))
        return (struct delivery){handler, 0};
    size_t size = (char *)current->ss_sp + current->ss_size - frame;
    if (!wants_alternate || !stack->host.ss_size)
        return (struct delivery){handler, frame_move(frame, size, top)};

    if (!holds(&stack->host, interrupted))
        top = (uintptr_t)stack->host.ss_sp + stack->host.ss_size;
    if (!holds(&stack->host, top - size - FRAME_ALIGNMENT))
        return (struct delivery){handler, 0};
    ptrdiff_t distance = frame_move(frame, size, top);
    frame_context((char *)((uintptr_t)frame + distance))->uc_link = (void *)(uintptr_t)handler;
    return (struct delivery){enter_host_stack, distance};
}

void signal_stack_leave_frames_in_place(void)
{
    frames_stay = true;
}

static uintptr_t digest(const ucontext_t *context)
{
    return context_stack_pointer(context) ^ system_call_address(context);
}

static void set_stack(void *wanted)
{
    system_call(SYS_sigaltstack, wanted, NULL);
}

/* The kernel lets a thread change its stack only from outside it, even in sigreturn. */
RARE static void withdraw(const struct signal_stack *stack, ucontext_t *context)
{
    uintptr_t interrupted = context_stack_pointer(context);
    if (holds(&context->uc_stack, interrupted))
        return;
    BLOCK_SIGNALS(saved);
    context->uc_stack = host_stack(stack);
    call_on_stack(&context->uc_stack, set_stack,
                  (void *)((interrupted - RED_ZONE) & -(uintptr_t)FRAME_ALIGNMENT));
}

HOT void signal_stack_note_sample(ucontext_t *context)
{
    struct signal_stack *stack = ours(&context->uc_stack);
    if (stack)
        stack->sampled_at = digest(context);
    if (stack && policy == SIGNAL_STACKS_WITHDRAWN)
        withdraw(stack, context);
}

bool signal_stack_follows_sample(const ucontext_t *context)
{
    const struct signal_stack *stack = ours(&context->uc_stack);
    return stack && stack->sampled_at == digest(context);
}
