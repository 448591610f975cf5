/* After each round of looks, finds who holds each lock that threads wait for, and records their
 * waiting against that thread. For the wall clock's watcher alone, with signals blocked. */
#pragma once

#include "sample/threads.h"

/* Counts the thread for this round, if it waits for a lock. It takes the thread's lock. */
void holders_add_waiter(struct thread *thread);

/* Ends the round. `round` is the time since the previous round. It takes the threads' locks. */
void holders_charge(int64_t now, int64_t round);
