/* Decides what each CPU sample weighs, and makes the profile add up to the CPU clocks.
 *
 * A sample weighs the interval of the clock that sent it, and not the time since the last sample,
 * which would favour the end of a thread's life over its start. That is right on average. What the
 * thread's CPU clock shows beyond its samples, or short of them, is spread over its next ones. A
 * thread that ends too soon for that leaves the difference in a pool, for others of its kind.
 * Signal-safe. The caller holds the thread's lock, and threads_lock unless it says otherwise. */
#pragma once

#include "sample/cpu/pools.h"

struct ledger_options {
    int64_t tick;
    /* A brief process that is one of many keeps its sampling error, which the others' will cancel.
     * To correct it would move time to its last sample, or to none. */
    bool is_one_of_many;
    struct pool_account *siblings; /* of a forked child, or NULL */
};

void ledger_start(const struct ledger_options *options);

/* Records the process's CPU time from `since` to ledger_start, as its startup. */
void ledger_record_startup(int64_t since);

/* Opens the thread's account, as of the time `now` on its CPU clock. */
void ledger_open(struct thread *thread, int64_t now);

/* The pool that the thread's account will have. */
struct pool_account *ledger_pool_of(const struct thread *thread);

/* From here to ledger_is_young, no threads_lock is needed. Reading returns false if the thread has
 * ended; advancing is the same with a reading in hand. */
bool ledger_read_clock(struct thread *thread);
void ledger_advance(struct thread *thread, int64_t reading);

/* These return the whole periods to record, often 0, for a sample that stands for `interval`.
 * Bring the clock up to date before the first; the second needs that only now and then. */
int64_t ledger_weigh_tick(struct thread *thread, int64_t interval);
int64_t ledger_weigh_perf(struct thread *thread, int64_t interval);

/* After a sample from perf: the periods in the kernel that ticks keep missing on a crowded machine,
 * and that this stack is the best guess for. */
int64_t ledger_take_missed(struct thread *thread);

/* Whether no tick has found the thread in the kernel for a long time. */
bool ledger_stays_in_user_code(const struct thread *thread);

/* Whether the samples have fallen so far behind the clock that no tick may be skipped. */
bool ledger_needs_every_tick(const struct thread *thread);

/* The thread's CPU time in this profile, and whether that is too little to expect a sample. */
int64_t ledger_total(const struct thread *thread);
bool ledger_is_young(const struct thread *thread);

/* Records the time of a thread that cannot be signalled. */
void ledger_record_as_lost(struct thread *thread);

/* Closes the account of a thread that is ending, or has ended. */
void ledger_close(struct thread *thread);

/* Records the process's time that no account has, and returns it. `accounted` is the sum of
 * ledger_total over the running threads, all read after `process_time`. No thread's lock is held.
 */
int64_t ledger_reconcile(int64_t process_time, int64_t accounted);

/* Records all that is left, and `more` with it, to the nearest period overall. The caller holds no
 * thread's lock. */
void ledger_settle(int64_t more);
