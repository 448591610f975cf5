#include "sample/wall/wait_ledger.h"

#include "base/hot.h"
#include "python/gil.h"
#include "record/recording.h"
#include "sample/cpu/ledger.h"
#include "sample/cpu/pools.h"
#include "sample/locks/awaited.h"
#include "sample/sampler.h"
#include "sample/thread_timer.h"
#include "sample/wall/wait_site.h"
#include "unwind/file/file_tables.h"

/* A thread that has been idle for some time is next looked at after an eighth of that time, but no
 * later than keeps all idle threads to 2,500 looks a second. Another thread may rename it. */
enum {
    IDLE_TIME_PER_PAUSE = 8
};
#define PAUSE_PER_THREAD (400 * MICROSECOND)
#define LONGEST_NAME_AGE SECOND

/* A thread that is never found waiting, though it has lost this many rounds of time, did not wait:
 * it is still in a queue, or a hypervisor took the processor. */
enum {
    MOST_UNEXPLAINED_ROUNDS = 8
};

/* A thread that ran for less between two looks queued on waking up, and was not preempted. */
#define SHORT_RUN (500 * MICROSECOND)

/* A wait that the thread left longer ago than this is not where its unexplained time went. */
#define RECENT_WAIT (100 * MILLISECOND)

#define MOST_POOLED (200 * MILLISECOND)

atomic_bool wait_ledger_is_open;
atomic_uint wait_ledger_openings;
LARGE static struct pools pools;

static int64_t least(int64_t left, int64_t right)
{
    return left < right ? left : right;
}

static int64_t greatest(int64_t left, int64_t right)
{
    return left > right ? left : right;
}

void wait_ledger_open(struct thread *thread)
{
    if (!wait_ledger_is_open || thread->wait.is_open || !thread->clock.is_running ||
        thread->is_ours)
        return;
    int64_t now = time_now(CLOCK_MONOTONIC);
    thread->wait = (struct thread_wait){
        .is_open = true,
        .looked_at = now,
        .moved_at = now,
        .cpu_time = thread_cpu_time(thread),
        .queued_time = -1,
    };
    wait_ledger_openings++;
}

void wait_ledger_start(void)
{
    pools_clear(&pools, FORMAT_STATE_WAITING);
    wait_ledger_is_open = true;
    for (struct thread *thread = NULL; (thread = threads_next(thread));) {
        HOLD(&thread->lock);
        wait_ledger_open(thread);
    }
}

/* Records the whole periods in `unrecorded_ns`, which lasted until `end`. */
static void record_periods(struct thread *thread, int64_t *unrecorded_ns, int64_t end,
                           const struct sample *place, enum format_state state)
{
    int64_t count = sampler_take_periods(unrecorded_ns);
    if (!count || !thread->clock.is_selected)
        return;
    if (!place->depth) {
        enum format_loss cause =
            thread->wait.is_hidden ? FORMAT_LOST_HIDDEN : FORMAT_LOST_UNSAMPLED;
        sampler_record_loss(cause, state, thread, (uintptr_t)thread->routine, count);
        return;
    }
    struct sample sample = *place;
    sample.state = state;
    sample.time = end - *unrecorded_ns;
    recordings_add(&sample, count);
}

static void record_waiting(struct thread *thread, int64_t end)
{
    record_periods(thread, &thread->wait.waiting, end, &thread->wait.sample, FORMAT_STATE_WAITING);
}

static void record_runnable(struct thread *thread, bool was_preempted)
{
    bool has_run = thread->last_sample.depth && (was_preempted || !thread->wait.sample.depth);
    record_periods(thread, &thread->wait.runnable, thread->wait.looked_at,
                   has_run ? &thread->last_sample : &thread->wait.sample, FORMAT_STATE_RUNNABLE);
}

static void move_to_runnable(struct thread_wait *wait, int64_t time)
{
    time = greatest(0, least(time, wait->waiting + sampler.period / 2));
    wait->waiting -= time;
    wait->runnable += time;
}

static void update_queued_time(struct thread *thread)
{
    struct thread_wait *wait = &thread->wait;
    int64_t before = wait->queued_time;
    wait->queued_time = wait_site_queued_time(thread->id);
    if (before >= 0)
        move_to_runnable(wait, wait->queued_time - before);
}

/* Returns whether the thread is waiting, and has been since its clock was read. */
static bool find_wait(struct thread *thread)
{
    struct thread_wait *wait = &thread->wait;
    struct registers registers;
    struct waiting_call call;
    enum wait_site site = wait_site_find(thread->id, &registers, &call);
    wait->has_ended = site == SITE_ENDED;
    wait->is_hidden = site == SITE_HIDDEN;
    if (site == SITE_RUNNING || site == SITE_ENDED)
        return false;
    if (site == SITE_HIDDEN || !THREAD_MEMORY(thread->wait_spaces, 2, MEMORY_IN_CASE)) {
        wait->sample.depth = 0;
        wait->lock.type = LOCK_NONE;
        return true;
    }
    /* Into the free space, so that a walk of a stack that moved does not spoil the last one. */
    struct sample sample;
    unsigned refusals = file_tables_refusals;
    wait_site_gather(thread, &registers, &thread->wait_spaces[wait->free_space], &sample);
    /* It would stand for the whole wait, though the next walk will have the tables. */
    if (sample.cut != FORMAT_CUT_NONE && refusals != file_tables_refusals)
        return false;
    struct awaited_lock lock = awaited_find(thread, &call, &sample);
    sample.holds_gil = sample.script_depth && lock.type != LOCK_GIL && gil_holder() == thread->id;
    if (thread_cpu_time(thread) != wait->cpu_time)
        return false;
    wait->lock = lock;
    wait->sampled_lock = 0;
    wait->sample = sample;
    wait->free_space = !wait->free_space;
    return true;
}

/* Brings the account up to `now`. Returns the CPU time used meanwhile. */
static int64_t advance(struct thread *thread, int64_t now, int64_t cpu_time)
{
    struct thread_wait *wait = &thread->wait;
    int64_t used = cpu_time - wait->cpu_time;
    wait->waiting += now - wait->looked_at - used;
    wait->looked_at = now;
    wait->cpu_time = cpu_time;
    return used;
}

static void look(struct thread *thread, int64_t now, int64_t round)
{
    struct thread_wait *wait = &thread->wait;
    /* Its stack is about to be recorded again, and can be fetched during the system call. */
    warm_if_present(wait->sample.frames, wait->sample.depth * sizeof *wait->sample.frames);
    int64_t cpu_time = thread_cpu_time(thread);
    if (cpu_time < 0 || cpu_time < wait->cpu_time || now < wait->looked_at)
        return;
    int64_t gap = now - wait->looked_at, used = advance(thread, now, cpu_time);
    if (used)
        wait->moved_at = now;
    if (used && wait->is_still && gap > round) {
        /* It woke at some time in a long gap: on average, half way. */
        int64_t later = wait->waiting - greatest(0, gap - used - round) / 2;
        wait->waiting -= later;
        record_waiting(thread, now - used - later);
        wait->waiting += later;
    }
    if (now >= wait->name_due || (used && thread->clock.is_selected)) {
        sampler_select(thread, false);
        wait->name_due = now + least(now - wait->moved_at, LONGEST_NAME_AGE);
    }

    if (!thread->clock.is_selected) {
        wait->is_still = false;
        wait->waiting = 0;
        wait->next_look = now + LONGEST_NAME_AGE / 10;
        return;
    }
    if (used || !wait->is_still) {
        bool was_seen = wait->sample.depth;
        update_queued_time(thread);
        wait->is_still = find_wait(thread);
        if (!was_seen && wait->sample.depth && thread->routine)
            wait->waiting += pools_take_share(&pools, thread);
    }
    if (wait->is_still)
        wait->sample.time = now; /* when it was last seen there */
    if (wait->is_still)
        record_waiting(thread, now);
    else if (!wait->has_ended && wait->waiting > MOST_UNEXPLAINED_ROUNDS * round + sampler.period)
        move_to_runnable(wait, wait->waiting);
    if (thread->last_sample.depth || wait->sample.depth)
        record_runnable(thread, !wait->is_still || used > SHORT_RUN);
    wait->next_look = now +
                      least((now - wait->moved_at) / IDLE_TIME_PER_PAUSE,
                            (int64_t)threads_count() * PAUSE_PER_THREAD) -
                      round;
}

void wait_ledger_look(struct thread *thread, int64_t now, int64_t round)
{
    if (now < thread->wait.next_look || thread->wait.has_ended)
        return;
    HOLD(&thread->lock);
    if (thread->wait.is_open)
        look(thread, now, round);
}

/* Charges the time since the last look, where the thread has a stack to charge it to. */
static void catch_up(struct thread *thread)
{
    struct thread_wait *wait = &thread->wait;
    int64_t cpu_time = thread_cpu_time(thread);
    if (cpu_time >= wait->cpu_time && !wait->has_ended &&
        advance(thread, time_now(CLOCK_MONOTONIC), cpu_time))
        wait->is_still = false;
    if (!thread->name[0] && !sampler_takes_every_thread())
        sampler_select(thread, thread == thread_current);
    bool was_seen = wait->sample.depth || wait->is_hidden;
    if (was_seen && wait->is_still)
        record_waiting(thread, wait->looked_at);
    else if (was_seen && wait->looked_at - wait->sample.time < wait->waiting + RECENT_WAIT)
        record_waiting(thread, least(wait->sample.time + wait->waiting, wait->looked_at));
    else if (was_seen || !ledger_is_young(thread))
        move_to_runnable(wait, wait->waiting);
    if (was_seen || thread->last_sample.depth)
        record_runnable(thread, true);
}

static void close_account(struct thread *thread)
{
    struct thread_wait *wait = &thread->wait;
    if (!wait->has_ended && (sampler_takes_every_thread() || thread->clock.is_selected))
        pools_add(&pools, thread, &wait->sample, wait->waiting + wait->runnable,
                  MOST_POOLED + sampler.period);
    wait->is_open = false;
}

void wait_ledger_settle(bool is_last)
{
    HOLD(&threads_lock);
    wait_ledger_is_open = !is_last;
    for (struct thread *thread = NULL; (thread = threads_next(thread));) {
        HOLD(&thread->lock);
        if (thread->wait.is_open)
            catch_up(thread);
        if (thread->wait.is_open && is_last)
            close_account(thread);
    }
    if (is_last)
        pools_drain(&pools, 0);
}

void wait_ledger_close(struct thread *thread)
{
    if (thread->wait.is_open) {
        catch_up(thread);
        close_account(thread);
    }
}
