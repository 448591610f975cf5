#include "sample/locks/holders.h"

#include "base/events.h"
#include "base/hot.h"
#include "record/recording.h"
#include "sample/locks/awaited.h"
#include "sample/locks/contended.h"
#include "sample/sampler.h"
#include "sample/thread_timer.h"

/* A normal mutex may be unlocked by a thread that does not own it, so a cycle has to last. */
#define SHORTEST_DEADLOCK (100 * MILLISECOND)

enum {
    MOST_LOCKS = 256
};

/* A lock that has waiters in this round. */
struct queue {
    struct awaited_lock lock;
    struct sample_lock name;
    uint32_t waiters;
};

LARGE static struct queue queues[MOST_LOCKS];
static size_t queue_count;

static bool waits_for_lock(const struct thread *thread)
{
    return thread->wait.is_open && thread->wait.is_still && thread->wait.lock.type;
}

void holders_add_waiter(struct thread *thread)
{
    HOLD(&thread->lock);
    if (!waits_for_lock(thread))
        return;
    struct queue *queue = queues;
    while (queue < queues + queue_count && queue->lock.address != thread->wait.lock.address)
        queue++;
    if (queue == queues + MOST_LOCKS)
        return;
    if (queue == queues + queue_count)
        queues[queue_count++] = (struct queue){thread->wait.lock, thread->wait.sample.lock, 0};
    queue->waiters++;
}

static struct thread *find_thread(pid_t id)
{
    for (struct thread *thread = NULL; id > 0 && (thread = threads_next(thread));)
        if (thread->id == id)
            return thread;
    return NULL;
}

/* Whether it has slept from its last look until now. The caller holds its lock. */
static bool has_stayed(struct thread *thread)
{
    return thread->wait.is_still && thread_cpu_time(thread) == thread->wait.cpu_time;
}

/* The owner of the lock that the thread has long been waiting for with no time limit, or 0. One
 * that waits for the GIL wakes every few milliseconds, and so it is the owner that must have
 * stayed.
 */
static pid_t blocker_of(pid_t id, int64_t now)
{
    struct thread *thread = find_thread(id);
    if (!thread)
        return 0;
    HOLD(&thread->lock);
    const struct thread_wait *wait = &thread->wait;
    if (thread->id != id || !wait->is_open || !wait->lock.type || wait->lock.is_timed)
        return 0;
    bool is_gil = wait->lock.type == LOCK_GIL;
    bool is_recent = now - (is_gil ? wait->sample.time : wait->moved_at) < SHORTEST_DEADLOCK;
    if (is_recent != is_gil)
        return 0;
    pid_t owner = awaited_owner(&wait->lock);
    return owner > 0 && (is_gil ? owner != id : has_stayed(thread)) ? owner : 0;
}

static uint64_t awaited_address(pid_t id)
{
    struct thread *thread = find_thread(id);
    if (!thread)
        return 0;
    HOLD(&thread->lock);
    return thread->wait.lock.address;
}

/* The thread that `owner` waits for, if the waits lead back to it through this lock; or else 0. */
static pid_t next_in_deadlock(const struct queue *queue, pid_t owner, int64_t now)
{
    pid_t next = blocker_of(owner, now), last = owner, each = next;
    /* A cycle has a lock for each of its threads. */
    for (size_t steps = 1; each && each != owner && steps < queue_count; steps++) {
        last = each;
        each = blocker_of(each, now);
    }
    return each == owner && awaited_address(last) == queue->lock.address ? next : 0;
}

/* The owner has run since its last look. Returns its state, and gives `sample` its stack if it
 * sleeps for long enough with the lock held. */
static enum format_state look_again(struct thread *owner, const struct queue *queue,
                                    struct sample *sample)
{
    static struct sample_space *space;
    int64_t cpu_time = thread_cpu_time(owner);
    struct registers registers;
    struct waiting_call call;
    enum wait_site site = wait_site_find(owner->id, &registers, &call);
    if (site == SITE_RUNNING)
        return thread_cpu_time(owner) == cpu_time ? FORMAT_STATE_RUNNABLE : FORMAT_STATE_RUNNING;
    if (site == SITE_FOUND && awaited_owner(&queue->lock) == owner->id &&
        THREAD_MEMORY(space, 1, MEMORY_IN_CASE)) {
        struct sample found;
        wait_site_gather(owner, &registers, space, &found);
        if (thread_cpu_time(owner) == cpu_time)
            *sample = found;
    }
    return FORMAT_STATE_WAITING;
}

static void record_no_thread(const struct queue *queue, enum format_holder holder, int64_t count)
{
    recordings_add(&(struct sample){.thread_name = "", .lock = queue->name, .holder = holder},
                   count);
}

/* CPU samples alone would slight a holder that shares its processor. Its last sample says where it
 * stands, if that was in this hold; otherwise its next will. */
static void place_preempted(struct thread *owner, const struct queue *queue, int64_t count)
{
    struct thread_wait *wait = &owner->wait;
    int64_t now = time_now(CLOCK_MONOTONIC);
    bool is_recent = contended_hold_is_recent(owner, now);
    if (is_recent && wait->sampled_lock == queue->lock.address && owner->last_sample.depth) {
        struct sample sample = owner->last_sample;
        sample.lock = queue->name;
        sample.holder = FORMAT_HOLDER_STACK;
        sample.time = 0;
        recordings_add(&sample, count);
        return;
    }
    if (!is_recent || wait->preempted.lock != queue->lock.address)
        wait->preempted.count = 0;
    wait->preempted.lock = queue->lock.address;
    wait->preempted.count += count;
    wait->sampled_lock = 0;
    wait->held_at = now;
}

/* Returns false if the thread is not one that is being profiled. */
static bool record_owner(struct thread *owner, pid_t id, const struct queue *queue, pid_t next,
                         int64_t count)
{
    HOLD(&owner->lock);
    if (owner->id != id || !owner->wait.is_open || owner->wait.has_ended ||
        !owner->clock.is_selected)
        return false;
    struct sample sample = {.thread_id = id, .thread_name = owner->name};
    enum format_state state = FORMAT_STATE_WAITING;
    if ((next || has_stayed(owner)) && owner->wait.sample.depth)
        sample = owner->wait.sample;
    else
        state = look_again(owner, queue, &sample);
    if (state == FORMAT_STATE_RUNNABLE) {
        place_preempted(owner, queue, count);
        state = FORMAT_STATE_RUNNING;
    }
    sample.state = state;
    sample.time = 0;
    sample.lock = queue->name;
    sample.holder = sample.depth ? FORMAT_HOLDER_STACK : FORMAT_HOLDER_THREAD;
    sample.deadlocked_with = next;
    recordings_add(&sample, count);
    return true;
}

static void charge_queue(const struct queue *queue, int64_t now, int64_t periods)
{
    int64_t count = periods * contended_count_waiters(&queue->lock, queue->waiters);
    if (!count)
        return;
    pid_t id = awaited_owner(&queue->lock);
    struct thread *owner = find_thread(id);
    pid_t next = owner && owner->wait.lock.type ? next_in_deadlock(queue, id, now) : 0;
    if (!owner || !record_owner(owner, id, queue, next, count))
        record_no_thread(queue, id == LOCK_IS_FREE ? FORMAT_HOLDER_NONE : FORMAT_HOLDER_UNKNOWN,
                         count);
}

void holders_charge(int64_t now, int64_t round)
{
    static int64_t unrecorded_ns;
    unrecorded_ns += round;
    int64_t periods = sampler_take_periods(&unrecorded_ns);
    for (const struct queue *queue = queues; queue < queues + queue_count; queue++) {
        contended_note(&queue->lock, &queue->name, queue->waiters, now);
        if (periods)
            charge_queue(queue, now, periods);
    }
    queue_count = 0;
    contended_forget_old(now);
}

static void after_fork(void)
{
    queue_count = 0;
}

ON_PROCESS_EVENTS(.after_fork = after_fork);
