#include "sample/locks/contended.h"

#include "base/events.h"
#include "base/hot.h"
#include "base/kernel/system.h"
#include "base/lock.h"
#include "python/gil.h"
#include "record/recording.h"
#include "sample/sampler.h"

#include <linux/futex.h>

/* Short waits are seen only now and then. */
#define LONGEST_UNSEEN SECOND

enum {
    MOST_COUNTED_WAITERS = 1 << 16,
    /* Between the samples of a thread that has a third of a processor. */
    RECENT_PERIODS = 3
};

struct contended {
    struct awaited_lock lock;
    struct sample_lock name;
    uint32_t waiters;
    int64_t seen_at;
};

HOT_DATA atomic_bool contended_is_in_use;
static struct lock table_lock; /* nothing else is taken while it is held */
static struct contended table[MOST_CONTENDED_LOCKS];
static atomic_size_t used;

static bool has_owner(const struct awaited_lock *lock)
{
    return lock->type == LOCK_MUTEX || lock->type == LOCK_RWLOCK || lock->type == LOCK_OLD_RWLOCK ||
           lock->type == LOCK_GIL;
}

static struct contended *place_for(const struct awaited_lock *lock)
{
    struct contended *oldest = table;
    for (struct contended *each = table; each < table + used; each++) {
        if (each->lock.address == lock->address)
            return each;
        oldest = each->seen_at < oldest->seen_at ? each : oldest;
    }
    return used < MOST_CONTENDED_LOCKS ? &table[used++] : oldest;
}

void contended_note(const struct awaited_lock *lock, const struct sample_lock *name,
                    uint32_t waiters, int64_t now)
{
    HOLD(&table_lock);
    if (has_owner(lock))
        *place_for(lock) = (struct contended){*lock, *name, waiters, now};
}

void contended_forget_old(int64_t now)
{
    HOLD(&table_lock);
    for (size_t i = used; i-- > 0;)
        if (now - table[i].seen_at > LONGEST_UNSEEN)
            table[i] = table[--used];
    contended_is_in_use = used || gil_address();
}

void contended_clear(void)
{
    HOLD(&table_lock);
    used = 0;
    contended_is_in_use = false;
}

/* A requeue from a word to itself wakes nobody and moves nobody, and returns how many sleep there.
 */
static long count_sleepers(const struct awaited_lock *lock, size_t offset)
{
    return system_call(SYS_futex, lock->address + offset,
                       lock->is_shared ? FUTEX_REQUEUE : FUTEX_REQUEUE_PRIVATE, 0,
                       MOST_COUNTED_WAITERS, lock->address + offset);
}

uint32_t contended_count_waiters(const struct awaited_lock *lock, uint32_t last_known)
{
    if (lock->type == LOCK_GIL || !has_owner(lock))
        return last_known;
    bool is_mutex = lock->type == LOCK_MUTEX;
    long first = count_sleepers(lock, is_mutex ? 0 : RWLOCK_FIRST_FUTEX);
    long second = is_mutex ? 0 : count_sleepers(lock, RWLOCK_SECOND_FUTEX);
    /* It refuses for a mutex with priority inheritance. */
    return first < 0 || second < 0 ? last_known : first + second;
}

/* The lock may be unmapped at any moment, so the kernel does the reading: this call compares the
 * word, and then wakes and moves nobody. */
static bool is_owned_by(const struct awaited_lock *lock, pid_t id)
{
    uint64_t word = lock_owner_address(lock);
    return system_call(SYS_futex, word, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, word, id) == 0;
}

static bool copy_entry(size_t index, struct contended *into)
{
    HOLD(&table_lock);
    *into = table[index];
    return index < used;
}

bool contended_hold_is_recent(const struct thread *thread, int64_t now)
{
    return now - thread->wait.held_at < RECENT_PERIODS * sampler.period;
}

void contended_charge_caller(struct thread *thread, int64_t count)
{
    struct sample *sample = &thread->last_sample;
    int64_t now = time_now(CLOCK_MONOTONIC);
    int64_t preempted = contended_hold_is_recent(thread, now) ? thread->wait.preempted.count : 0;
    thread->wait.preempted.count = 0;
    thread->wait.sampled_lock = 0;
    sample->holds_gil = gil_is_held_by_caller();
    struct contended each;
    for (size_t i = 0; count > 0 && i < used && copy_entry(i, &each); i++) {
        if (each.lock.type == LOCK_GIL ? !sample->holds_gil
                                       : !is_owned_by(&each.lock, sample->thread_id))
            continue;
        thread->wait.sampled_lock = each.lock.address;
        thread->wait.held_at = now;
        struct sample holder = *sample;
        holder.lock = each.name;
        holder.holder = FORMAT_HOLDER_STACK;
        recordings_add(&holder,
                       count * contended_count_waiters(&each.lock, each.waiters) +
                           (thread->wait.preempted.lock == each.lock.address ? preempted : 0));
    }
}

static void after_fork(void)
{
    lock_reset(&table_lock);
    used = 0;
    contended_is_in_use = false;
}

ON_PROCESS_EVENTS(.after_fork = after_fork);
