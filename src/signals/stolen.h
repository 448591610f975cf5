/* Gives the main thread back a signal that our work in another thread took from it.
 *
 * Linux wakes the main thread for a signal to the whole process, unless it blocks that signal. But
 * any thread that enters or leaves a handler meanwhile takes the signal first, and so does one that
 * unblocks it. The main thread then sleeps on, and a program such as Python ignores Ctrl-C.
 * Signal-safe. */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* Returns false if the signal is to be handled here. */
bool stolen_signal_return(const siginfo_t *details);

/* For whoever receives a signal: returns whether it was returned, and puts its details right. */
bool stolen_signal_restore(siginfo_t *details);
