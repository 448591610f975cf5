/* The signals by which the library samples a thread, if it is profiling the target already.
 *
 * One may fall due while the thread is in the stub. Its handler would then end the call that the
 * thread goes back into, so nprof discards it. The thread must be stopped. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* The number of such a signal that is pending for the thread, or 0. */
int pending_sample(pid_t thread);

bool is_stopped_for_sample(pid_t thread);
