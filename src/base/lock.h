/* A lock that signal handlers may wait for, on one condition: whoever holds it has every signal
 * blocked, so the holder is never the interrupted code. All zeros is unlocked. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

struct lock {
    atomic_int state;
};

bool lock_try(struct lock *lock);
struct lock *lock_acquire(struct lock *lock);
void lock_release(struct lock *lock);

/* For the child of a fork, where the holder may be a thread that no longer exists. */
void lock_reset(struct lock *lock);

static inline void lock_release_at_scope_end(struct lock **lock)
{
    lock_release(*lock);
}

/* Holds the lock to the end of the enclosing block. */
#define HOLD(lock) HOLD_ON_LINE(lock, __LINE__)
#define HOLD_ON_LINE(lock, line) HOLD_AS(lock, line)
#define HOLD_AS(held, line)                                                                        \
    __attribute__((cleanup(lock_release_at_scope_end), unused)) struct lock *held_##line =         \
        lock_acquire(held)
