#include "signals/relay.h"

#include "base/hot.h"
#include "base/memory.h"
#include "signals/fallback_signal.h"
#include "signals/restart.h"
#include "signals/signal_stack.h"
#include "signals/signals.h"
#include "signals/stolen.h"
#include "signals/thread_pointer.h"

static struct relay {
    handler_function *handler;
    int added_flags; /* a relay needs SA_SIGINFO */
} relays[RELAY_COUNT];

static size_t index_of(sighandler_t handler)
{
    return ((uintptr_t)handler - (uintptr_t)relay_entries) / RELAY_SIZE;
}

bool is_relay(sighandler_t handler)
{
    return index_of(handler) < RELAY_COUNT;
}

bool relay_insert(struct sigaction *action)
{
    if (is_relay(action->sa_handler))
        return true;
    struct relay wanted = {action->sa_sigaction, SA_SIGINFO & ~action->sa_flags};
    for (struct relay *relay = relays; relay < relays + RELAY_COUNT; relay++) {
        if (!relay->handler)
            *relay = wanted;
        if (relay->handler == wanted.handler && relay->added_flags == wanted.added_flags) {
            uintptr_t entry = (uintptr_t)relay_entries + (relay - relays) * RELAY_SIZE;
            action->sa_handler = (sighandler_t)entry;
            action->sa_flags |= SA_SIGINFO;
            return true;
        }
    }
    return false;
}

void relay_remove(struct sigaction *action)
{
    if (is_relay(action->sa_handler)) {
        const struct relay *relay = &relays[index_of(action->sa_handler)];
        action->sa_sigaction = relay->handler;
        action->sa_flags &= ~relay->added_flags;
    }
}

static bool has_interrupted_a_sample(const ucontext_t *context)
{
    uintptr_t entry = (uintptr_t)borrowed_entry;
    return system_call_address(context) - entry < (uintptr_t)borrowed_entry_end - entry &&
           signals_is_sample(frame_details((char *)context_stack_pointer(context)));
}

/* A thread takes pending signals as it leaves a sample, as it leaves our other code, and as it
 * starts, when it has no alternate stack yet. */
static bool may_have_stolen_signal(const ucontext_t *context)
{
    return signal_stack_follows_sample(context) || !context->uc_stack.ss_size ||
           signal_mask_is_restored_at(system_call_address(context));
}

/* The sample's frame has the host's context, and the mask from before a call such as ppoll. So the
 * host's signal gets that frame, and returning from this one starts its handler. */
RARE static void take_over_sample_frame(handler_function *handler, char *own_frame)
{
    signal_set mask = signal_mask_change(SIG_SETMASK, ALL_SIGNALS);
    ucontext_t *own_context = frame_context(own_frame);
    int number = frame_details(own_frame)->si_signo;
    struct kernel_action action = kernel_action_of(number);

    char *frame = (char *)context_stack_pointer(own_context);
    ucontext_t *context = frame_context(frame);
    /* perf signals user code alone, so only a timer can have met a call. */
    if (frame_details(frame)->si_code == SI_TIMER && !(action.flags & SA_RESTART))
        restart_undo(context);
    restart_note_handler(context);
    struct delivery delivery = signal_stack_place(frame, handler, action.flags & SA_ONSTACK);
    if (delivery.distance)
        own_context->uc_stack = context->uc_stack; /* it may have disarmed itself */
    frame = (char *)((uintptr_t)frame + delivery.distance);
    signals_take_sample(frame_details(frame), frame_context(frame));
    copy_bytes(frame_details(frame), frame_details(own_frame), sizeof(siginfo_t));

    signal_set for_sample = signals_blocked_by_sample();
    signal_set_store(&own_context->uc_sigmask,
                     (mask & ~for_sample) | (signal_set_load(&context->uc_sigmask) & for_sample) |
                         action.mask);
    frame_redirect(own_context, number, delivery);
}

IGNORES_THREAD_POINTER struct delivery relay_receive(int index, ucontext_t *context, char *frame)
{
    handler_function *handler = relays[index].handler;
    /* Another handler may call this one as a function. */
    if (context != frame_context(frame))
        return (struct delivery){handler, 0};
    bool is_on_sample = has_interrupted_a_sample(context);
    siginfo_t *details = frame_details(frame);
    if (stolen_signal_restore(details))
        restart_undo_for_late_signal(
            is_on_sample ? frame_context((char *)context_stack_pointer(context)) : context,
            kernel_action_of(details->si_signo).flags);
    if ((is_on_sample || may_have_stolen_signal(context)) && stolen_signal_return(details))
        return (struct delivery){0};
    if (is_on_sample) {
        take_over_sample_frame(handler, frame);
        return (struct delivery){0};
    }
    restart_note_handler(context);
    /* Without SA_ONSTACK, the kernel has not left the interrupted stack. */
    return signal_stack_place(frame, handler, true);
}
