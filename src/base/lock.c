#include "base/lock.h"

#include "base/hot.h"
#include "base/kernel/system.h"

#include <linux/futex.h>

enum {
    FREE,
    HELD,
    HELD_WITH_WAITERS
};

/* Most locks are held for under a microsecond, which is less than sleeping costs. */
enum {
    TRIES_BEFORE_SLEEPING = 1000
};

HOT bool lock_try(struct lock *lock)
{
    int expected = FREE;
    return atomic_compare_exchange_strong(&lock->state, &expected, HELD);
}

HOT struct lock *lock_acquire(struct lock *lock)
{
    for (int try = 0; try < TRIES_BEFORE_SLEEPING; try++)
        if (atomic_load_explicit(&lock->state, memory_order_relaxed) == FREE && lock_try(lock))
            return lock;
    while (atomic_exchange(&lock->state, HELD_WITH_WAITERS) != FREE)
        system_call(SYS_futex, &lock->state, FUTEX_WAIT_PRIVATE, HELD_WITH_WAITERS);
    return lock;
}

HOT void lock_release(struct lock *lock)
{
    if (atomic_exchange(&lock->state, FREE) == HELD_WITH_WAITERS)
        system_call(SYS_futex, &lock->state, FUTEX_WAKE_PRIVATE, 1);
}

void lock_reset(struct lock *lock)
{
    /* A needless store would make the child copy the page. */
    if (lock->state != FREE)
        lock->state = FREE;
}
