/* Time that ended threads left unrecorded, kept for later threads with the same start routine: a
 * thread may end before any sample, but its like will be sampled. Signal-safe, with no lock. */
#pragma once

#include "sample/threads.h"

/* Programs have a handful of start routines. Any beyond these share the first pool. */
enum {
    POOL_COUNT = 64
};

/* All zeros is empty. */
struct pools {
    enum format_state state; /* of the time that they hold */
    struct pool {
        _Atomic uintptr_t routine;
        _Atomic int64_t credit;
    } each[POOL_COUNT];
};

/* The part of its pool that goes to a thread's first sample. */
int64_t pools_take_share(struct pools *pools, const struct thread *thread);

/* Once the pool holds more than `limit`, it is recorded as unsampled. */
void pools_add(struct pools *pools, const struct thread *thread, int64_t time, int64_t limit);

/* Records them all as unsampled, and `carry` with them. Returns what rounding leaves. */
int64_t pools_drain(struct pools *pools, int64_t carry);
