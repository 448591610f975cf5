#include "sample/wall/wall_clock.h"

#include "base/events.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/message.h"
#include "python/gil.h"
#include "record/recording.h"
#include "sample/cpu/cpu_clock.h"
#include "sample/locks/awaited.h"
#include "sample/locks/contended.h"
#include "sample/own_thread.h"
#include "sample/sampler.h"
#include "sample/wall/round.h"
#include "sample/wall/wait_ledger.h"
#include "sample/wall/wait_site.h"

#define WRITE_INTERVAL (40 * MILLISECOND)
#define LONGEST_PAUSE (20 * MILLISECOND)
#define THREAD_SCAN_INTERVAL (100 * MILLISECOND)

/* At high rates, the watcher rests this many times as long as it has worked. */
enum {
    REST_PER_WORK = 3
};

static void watch(void), write_regularly(void);
static struct own_thread watcher = {
    .name = "nprof-wall", .run = watch, .wants_own_descriptors = true};
static struct own_thread writer = {.name = "nprof-write", .run = write_regularly};

static pthread_mutex_t first_hold = PTHREAD_MUTEX_INITIALIZER;
static atomic_int holds, unloads;
static struct lock lock; /* held for each round */
static int64_t last_round, last_scan;

/* Few threads are unannounced, and the CPU clock finds only those that use much of it. */
static void find_threads(int64_t now)
{
    if (now - last_scan >= THREAD_SCAN_INTERVAL) {
        last_scan = now;
        size_t count = wait_site_count_threads();
        if (count && count != threads_count())
            cpu_clock_find_threads();
    }
}

static void look_at_threads(void)
{
    BLOCK_SIGNALS(saved);
    HOLD(&lock);
    if (!wait_ledger_is_open || unloads)
        return;
    int64_t now = time_now(CLOCK_MONOTONIC);
    find_threads(now);
    gil_find();
    round_run(now, now - last_round);
    last_round = now;
}

static void watch(void)
{
    uint64_t random = time_now(CLOCK_MONOTONIC);
    wait_site_prepare(watcher.has_own_descriptors);
    int64_t pause, work = time_now(CLOCK_THREAD_CPUTIME_ID);
    do {
        look_at_threads();
        int64_t period =
            wait_ledger_is_open && sampler.period < LONGEST_PAUSE ? sampler.period : LONGEST_PAUSE;
        int64_t earlier_work = work;
        work = time_now(CLOCK_THREAD_CPUTIME_ID);
        if (period < REST_PER_WORK * (work - earlier_work))
            period = REST_PER_WORK * (work - earlier_work);
        /* At random, so as not to keep in step with the host. */
        pause = period / 2 + random_below(&random, period);
    } while (holds && own_thread_sleep(&watcher, pause));
}

static void write_regularly(void)
{
    while (holds && own_thread_sleep(&writer, WRITE_INTERVAL)) {
        if (wait_ledger_is_open) {
            BLOCK_SIGNALS(saved);
            recordings_flush();
        }
        own_threads_exit_if_alone();
    }
    if (!holds) {
        own_thread_dismiss(&watcher);
        own_thread_await(&watcher);
    }
}

static int start_threads(void)
{
    int error = own_thread_start(&writer);
    return error ? error : own_thread_start(&watcher);
}

static bool hold_again(void)
{
    for (int count = holds; count;)
        if (atomic_compare_exchange_weak(&holds, &count, count + 1))
            return true;
    return false;
}

int wall_clock_hold(void)
{
    if (hold_again())
        return 0;
    awaited_prepare();
    pthread_mutex_lock(&first_hold);
    int error = holds++ ? 0 : start_threads();
    if (error)
        holds--;
    pthread_mutex_unlock(&first_hold);
    return error;
}

void wall_clock_release(void)
{
    holds--;
}

void wall_clock_start(void)
{
    HOLD(&lock);
    last_round = last_scan = time_now(CLOCK_MONOTONIC);
    wait_ledger_start();
}

static void settle(bool is_last)
{
    HOLD(&lock);
    if (wait_ledger_is_open)
        wait_ledger_settle(is_last);
    if (is_last)
        contended_clear();
}

void wall_clock_settle(void)
{
    settle(false);
}

void wall_clock_stop(void)
{
    settle(true);
}

void wall_clock_begin_unload(void)
{
    unloads++;
    if (wait_ledger_is_open) {
        BLOCK_SIGNALS(saved);
        HOLD(&lock); /* waits for the round that is under way */
    }
}

void wall_clock_end_unload(void)
{
    /* Not below 0, which a fork inside dlclose would lead to. */
    for (int count = unloads; count && !atomic_compare_exchange_weak(&unloads, &count, count - 1);)
        ;
}

/* The clock is stopped, and holds remain. */
static void after_fork(void)
{
    first_hold = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    lock_reset(&lock);
    wait_ledger_is_open = false;
    unloads = 0;
}

static void start_threads_in_child(void)
{
    int error = holds ? start_threads() : 0;
    if (error)
        message("cannot record a child's waiting time: ", error_text(error));
}

ON_PROCESS_EVENTS(.after_fork = after_fork, .start_threads_in_child = start_threads_in_child);
