/* Keeps a sample from restarting a call that a signal of the host's should have ended.
 *
 * A tick that falls in a system call is signalled when the call ends, which may be after a long
 * sleep. If a signal of the host's ends that sleep, the sample is delivered first, and the kernel
 * goes by our SA_RESTART: a program that counts on EINTR, as Python does for Ctrl-C, would sleep
 * on. Signal-safe. */
#pragma once

#include <ucontext.h>

/* If `context` is about to make a call that would sleep, and a handler without SA_RESTART is about
 * to run, makes the call fail with EINTR. For a call that had not yet begun, that is what would
 * have happened had the signal come an instant later. Call it early in the handler: the kernel has
 * by then offered the host's signal to another thread. */
void restart_undo_if_interrupted(ucontext_t *context);
