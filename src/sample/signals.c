#include "sample/signals.h"

#include "base/lock.h"
#include "base/next.h"
#include "sample/handler_masks.h"
#include "sample/hidden_mask.h"

/* Valgrind, QEMU and Java take the highest few, and programs count up from SIGRTMIN. */
enum {
    SPARE_SIGNAL = LAST_SIGNAL - 5
};

static struct lock lock;
static struct signal_hooks hooks;
static _Atomic signal_set borrowed, needed;
static atomic_int sampling;
static int spare;
static struct sigaction host_actions[2]; /* the spare's is the second */
static bool alternate_stacks_are_tight;

int signals_sampling(void)
{
    return sampling;
}

signal_set signals_borrowed(void)
{
    return borrowed;
}

signal_set signals_needed(void)
{
    return needed;
}

static struct sigaction *host_action(int number)
{
    return &host_actions[number == spare];
}

static bool is_handler(const struct sigaction *action)
{
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

/* The caller holds the lock. */
static int install(int number)
{
    const struct sigaction *host = host_action(number);
    if (host->sa_handler == SIG_IGN && !(needed & signal_bit(number)))
        return NEXT(sigaction)(number, host, NULL);
    /* The host's handler runs inside ours, so ours must start on the stack that it expects. */
    const int shared_flags = SA_ONSTACK | SA_RESTART;
    struct sigaction ours = {
        .sa_sigaction = hooks.handle,
        .sa_flags = SA_SIGINFO | (is_handler(host) ? host->sa_flags & shared_flags : shared_flags),
    };
    /* sigfillset leaves out the signal that cancels threads. */
    signal_set_store(&ours.sa_mask, ALL_SIGNALS);
    return NEXT(sigaction)(number, &ours, NULL);
}

/* The caller holds the lock. */
static void update_handler_masks(void)
{
    signal_set unused_by_host = 0;
    for (int number = 1; number <= LAST_SIGNAL; number++)
        if (needed & signal_bit(number) && !is_handler(host_action(number)))
            unused_by_host |= signal_bit(number);
    handler_masks_set_policy(borrowed, unused_by_host, alternate_stacks_are_tight ? needed : 0);
}

static bool borrow(int number)
{
    if (NEXT(sigaction)(number, NULL, host_action(number)) != 0)
        return false;
    needed |= signal_bit(number);
    if (install(number) != 0) {
        needed &= ~signal_bit(number);
        return false;
    }
    borrowed |= signal_bit(number);
    return true;
}

bool signals_borrow(int chosen, bool avoid_sigprof, const struct signal_hooks *new_hooks)
{
    HOLD(&lock);
    if (borrowed)
        return true;
    hooks = *new_hooks;
    struct sigaction current = {0};
    NEXT(sigaction)(SIGPROF, NULL, &current);
    int first = chosen                                           ? chosen
                : avoid_sigprof || current.sa_handler != SIG_DFL ? SPARE_SIGNAL
                                                                 : SIGPROF;
    if (!borrow(first))
        return false;
    sampling = first;
    if (!chosen && first == SIGPROF) {
        spare = SPARE_SIGNAL;
        if (!borrow(spare))
            spare = 0;
    }
    update_handler_masks();
    return true;
}

/* The caller holds the lock, and calls the hook afterwards if this returns true. */
static bool give_way(int number)
{
    if (number != sampling || !spare || number == spare)
        return false;
    sampling = spare;
    needed = signal_bit(spare);
    return true;
}

static void replace_host_action(int number, const struct sigaction *action,
                                struct sigaction *previous)
{
    lock_acquire(&lock);
    struct sigaction old = *host_action(number);
    bool moved = false;
    if (action) {
        *host_action(number) = *action;
        moved = action->sa_handler != SIG_DFL && give_way(number);
        install(number);
        if (moved || is_handler(&old) != is_handler(action))
            update_handler_masks();
    }
    lock_release(&lock);
    if (previous)
        *previous = old;
    if (moved)
        hooks.moved();
}

int signals_host_action(int number, const struct sigaction *action, struct sigaction *previous)
{
    if (number < 1 || number > LAST_SIGNAL)
        return NEXT(sigaction)(number, action, previous);
    BLOCK_SIGNALS(saved);
    if (borrowed & signal_bit(number)) {
        replace_host_action(number, action, previous);
        return 0;
    }
    HOLD(&lock);
    return handler_masks_host_action(number, action, previous);
}

static void send_again(int number, siginfo_t *details, bool to_this_thread)
{
    /* Addressed by thread id, since only then may a process forge the sender's details. */
    if (to_this_thread)
        system_call(SYS_rt_tgsigqueueinfo, current_process_id(), current_thread_id(), number,
                    details);
    else
        system_call(SYS_rt_sigqueueinfo, current_thread_id(), number, details);
}

/* The host believes the signal blocked here: make that true, and leave the signal pending. */
static void defer(int number, siginfo_t *details, ucontext_t *context)
{
    hidden_mask_reveal(&context->uc_sigmask, signal_bit(number));
    lock_acquire(&lock);
    bool moved = give_way(number);
    if (moved)
        update_handler_masks();
    lock_release(&lock);
    if (moved)
        hooks.moved();
    send_again(number, details, details->si_code == SI_TKILL);
}

void signals_forward(int number, siginfo_t *details, ucontext_t *context)
{
    signal_set mask = signal_set_load(&context->uc_sigmask);
    if (hidden_mask_get(mask) & signal_bit(number)) {
        defer(number, details, context);
        return;
    }
    struct sigaction action;
    const struct sigaction by_default = {.sa_handler = SIG_DFL};
    replace_host_action(number, NULL, &action);
    if (action.sa_handler == SIG_DFL) {
        NEXT(sigaction)(number, &by_default, NULL);
        send_again(number, details, true);
    }
    if (!is_handler(&action))
        return;

    if (action.sa_flags & SA_RESETHAND)
        replace_host_action(number, &by_default, NULL);
    mask |= signal_set_load(&action.sa_mask);
    signal_mask_change(SIG_SETMASK,
                       action.sa_flags & SA_NODEFER ? mask : mask | signal_bit(number));
    action.sa_sigaction(number, details, context);
}

void signals_spare_alternate_stacks(void)
{
    HOLD(&lock);
    if (!alternate_stacks_are_tight) {
        alternate_stacks_are_tight = true;
        update_handler_masks();
    }
}

void signals_show_ignored(bool shown)
{
    HOLD(&lock);
    for (int number = 1; number <= LAST_SIGNAL; number++) {
        if (!(needed & signal_bit(number)) || host_action(number)->sa_handler != SIG_IGN)
            continue;
        if (shown)
            NEXT(sigaction)(number, host_action(number), NULL);
        else
            install(number);
    }
}

void signals_after_fork(void)
{
    lock_reset(&lock);
}
