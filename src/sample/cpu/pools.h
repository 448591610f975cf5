/* Time that ended threads left unrecorded, kept for later threads with the same start routine: a
 * thread may end before any sample, but its like will be sampled. Signal-safe, with no lock but
 * threads_lock for adding and draining. */
#pragma once

#include "sample/threads.h"

/* Programs have a handful of start routines. Any beyond these share the first pool. */
enum {
    POOL_COUNT = 64,
    POOL_STACK_DEPTH = 64,
    TICK_PARTS = 16
};

/* It may be shared between processes. */
struct pool_account {
    _Atomic int64_t unrecorded_ns; /* below 0 if samples came more often than was due */
    _Atomic int64_t longest_life;  /* in CPU time, among those that ended lately; 0 if none has */
    _Atomic uint8_t starts[TICK_PARTS]; /* recent ones, by where they fell between two ticks */
};

/* Returns whether the pool's threads start in step with the tick. */
bool pool_note_start(struct pool_account *account, int64_t now, int64_t tick);

void pool_note_life(struct pool_account *account, int64_t life);

struct pools {
    enum format_state state; /* of the time that they hold */
    struct pool {
        _Atomic uintptr_t routine;
        struct pool_account account;
        /* The last plain sample of one of its threads; depth 0 if there is none. */
        struct sample sample;
        uint64_t frames[POOL_STACK_DEPTH];
        char thread_name[THREAD_NAME_SIZE];
    } each[POOL_COUNT];
};

/* Empties them, touching only those that were used. They start as zeros. */
void pools_clear(struct pools *pools, enum format_state state);

struct pool_account *pools_account(struct pools *pools, const struct thread *thread);

/* The part of its pool that goes to a thread's first sample. */
int64_t pools_take_share(struct pools *pools, const struct thread *thread);

/* Once the pool holds more than `limit`, it is recorded: at the last sample that it was given, or
 * else as unsampled. On a crowded machine, ticks can miss short threads for long. Returns
 * whether it was. */
bool pools_add(struct pools *pools, const struct thread *thread, const struct sample *sample,
               int64_t time, int64_t limit);

/* Empties those that hold less than `limit`, records nothing, and returns the sum. */
int64_t pools_take_all_below(struct pools *pools, int64_t limit);

/* Records them all likewise, and `carry` with them. Returns what rounding leaves. */
int64_t pools_drain(struct pools *pools, int64_t carry);
