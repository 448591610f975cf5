/* An alternate signal stack for each thread, so that a sample needs no room on the thread's own.
 *
 * The host does not see it. A stack that the host sets is only noted, since it may be small, or be
 * freed while it is set. The frames of the host's handlers are moved to where they would have been.
 * Signal-safe; call it with signals blocked, in the thread that the stack is for. */
#pragma once

#include "base/memory.h"
#include "signals/frame.h"

/* Go's runtime takes the stack that it finds, and needs 32 KB. The odd size marks ours. */
enum {
    SIGNAL_STACK_SIZE = 60 * 1024 - 80
};

/* It starts as zeros. Only its last page becomes resident. */
struct signal_stack {
    _Alignas(SMALL_PAGE) char guard[SMALL_PAGE];
    char bytes[SIGNAL_STACK_SIZE];
    struct signal_stack *self; /* NULL until it is installed */
    stack_t host;              /* the one that the host believes set; its size may be 0 */
    uintptr_t sampled_at;      /* a digest of the last sample's context */
};

enum signal_stack_policy {
    SIGNAL_STACKS_EVERYWHERE,
    SIGNAL_STACKS_WHERE_NONE, /* a thread that has a usable one of the host's keeps it */
    SIGNAL_STACKS_WITHDRAWN   /* a thread loses ours with its next sample */
};

/* Any thread may call it. */
void signal_stack_set_policy(enum signal_stack_policy policy);

void signal_stack_install(struct signal_stack *stack);
void signal_stack_remove(struct signal_stack *stack);

/* The same as installing, for a handler that has left the stack on which it started. */
void signal_stack_install_in_handler(struct signal_stack *stack, ucontext_t *context,
                                     bool is_first);

/* After the host's sigaltstack: hides ours from `previous`, and installs `stack` again. Either may
 * be NULL. */
void signal_stack_after_host_call(struct signal_stack *stack, stack_t *previous);

/* Moves a frame to where the kernel would have put it for the host's handler. Signals need not be
 * blocked. */
struct delivery signal_stack_place(char *frame, handler_function *handler, bool wants_alternate);

/* For a host that asks the kernel itself for its alternate stacks, and counts on the answer. */
void signal_stack_leave_frames_in_place(void);

/* For a relay to tell whether its signal came as a sample ended. The stack keeps that, since it can
 * be found without thread-local storage. */
void signal_stack_note_sample(ucontext_t *context);
bool signal_stack_follows_sample(const ucontext_t *context);
