/* Restartable sequences, as in per-CPU allocators and tracers. The kernel aborts one if it finds
 * the thread inside after a pause. In the stub it finds it outside, and takes the sequence for
 * over. */
#pragma once

#include "record/target/stop.h"

/* If the thread is in a critical section, has `thread->registers` go on at its abort handler. It
 * cannot tell before Linux 5.13. */
void abort_critical_section(struct stopped_thread *thread);
