/* Makes each thread's time off the processor add up to the wall clock less its CPU clock.
 *
 * The watcher's looks say where a thread waits; the clocks say how much that weighs. A thread whose
 * CPU clock has not moved is where it was. Signal-safe; call it with signals blocked. Times are on
 * the monotonic clock. */
#pragma once

#include "sample/threads.h"

/* These three take the threads' locks. Starting and settling are for every thread. */
void wait_ledger_start(void);
void wait_ledger_settle(bool is_last);

/* Does nothing until the thread is due. `round` is the time since the watcher's previous round. */
void wait_ledger_look(struct thread *thread, int64_t now, int64_t round);

/* Whether it has been started, and not yet settled for the last time. False after a fork. */
extern atomic_bool wait_ledger_is_open;

/* Counts the accounts that have been opened. Nothing else makes a thread due sooner. */
extern atomic_uint wait_ledger_openings;

/* For a thread that is new or is ending. The caller holds its lock. */
void wait_ledger_open(struct thread *thread);
void wait_ledger_close(struct thread *thread);
