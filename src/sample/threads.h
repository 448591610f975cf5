/* What the library keeps for each thread of the host. Records are reused but never freed, so a
 * stale pointer is safe to read. Signal-safe; call it with signals blocked.
 *
 * Locks are taken in this order: threads_lock, a thread's lock, then those of later stages. */
#pragma once

#include "base/lock.h"
#include "base/signal_set.h"
#include "format/lock_words.h"
#include "sample/gather.h"
#include "sample/thread_memory.h"
#include "signals/signal_stack.h"

enum {
    WORK_STACK_SIZE = 32 * 1024
};

/* What a thread needs to take a sample of itself. */
struct workspace {
    char work_stack[WORK_STACK_SIZE];
    struct sample_space space;
};

/* Times are on the thread's CPU clock. See cpu/ledger.h. */
struct cpu_account {
    int64_t base, last_reading;
    int64_t unweighed_ns;  /* the clock, less the weights of the samples */
    int64_t unrecorded_ns; /* the weights, less the periods that were recorded */
    int64_t rounding_point;
    int64_t drift;              /* as of the last reading */
    int64_t perf_since_reading; /* the time in perf's samples since then */
    int64_t in_kernel_at;       /* when a tick last found it there */
    struct pool_account *pool;
};

/* See cpu/perf_clock.h. */
struct thread_perf {
    void *page; /* NULL while it has no event */
    bool is_postponed, is_first;
    int64_t delay, due_at; /* of the event's first signal; `due_at` is 0 once that has come */
    int64_t retry_at, reading_at_scan;
    uint64_t last_registers;
};

/* A thread's CPU time as the kernel counts it: a whole tick for each that finds it running. */
struct tick_times {
    int64_t user, kernel;
};

/* The thread's part in the CPU clock; see cpu/tick.h and thread_timer.h. */
struct thread_clock {
    bool is_running, has_timer, is_selected;
    int timer;
    int delayed_signal; /* that of a timer which was made with a delay, or else 0 */
    int64_t interval;   /* of a timer that skips ticks, or else 0 */
    unsigned ticks_in_user_code;
    struct tick_times ticks; /* at its last signal */
    int64_t kernel_base;
    struct {
        int64_t count, counted_at; /* the second on the monotonic clock */
        int64_t next_count;        /* on its CPU clock */
        bool are_frequent;
    } switches;
    struct cpu_account account;
    struct thread_perf perf;
};

/* Its part in the wall clock; see wait_ledger.h. */
struct thread_wait {
    bool is_open, has_ended;
    bool is_still;   /* it was waiting at the last look, at `sample` */
    bool is_hidden;  /* /proc would not say where */
    bool free_space; /* which of the thread's `wait_spaces` is free */
    int64_t looked_at, moved_at, next_look, name_due;
    int64_t cpu_time, queued_time; /* as they were at the last look */
    int64_t waiting, runnable;     /* not yet recorded */
    struct sample sample;          /* depth 0 if there is none */
    struct awaited_lock lock;      /* at `sample` */
    /* Since its last CPU sample, it was seen queuing for a processor while it held this lock. */
    struct {
        uint64_t lock;
        int64_t count;
    } preempted;
    int64_t held_at; /* when `preempted` or `sampled_lock` was last set */
    uint64_t
        sampled_lock; /* that its last CPU sample found it holding, unless it has slept since */
};

struct thread {
    struct lock lock;
    _Atomic pid_t id; /* 0 while the record is free, or its thread has yet to start */
    /* The thread has run our code and will tell us when it ends. Others were found in /proc. */
    bool is_announced;
    bool is_ours;             /* see own_thread.h */
    uintptr_t thread_pointer; /* as glibc set it; 0 until it is known */

    /* Each is NULL until it is first needed, and then stays with the record. */
    struct signal_stack *signal_stack;
    struct workspace *workspace;
    struct sample_space *wait_spaces;
    struct labels *labels;

    struct stack_extent extent; /* all 0 until the thread itself fills it in */
    int *error_number;          /* its errno; NULL until its first signal */
    uint64_t random;

    void *(*routine)(void *); /* NULL if unknown */
    void *argument;
    signal_set inherited_hidden_mask;
    struct fork_site *fork_site; /* while it is inside fork */

    struct thread_clock clock;
    struct thread_wait wait;
    char name[THREAD_NAME_SIZE];
    bool name_matches;
    unsigned renames_seen, name_uses; /* as of the last reading, and since then */
    struct sample last_sample; /* its arrays are in the workspace; depth 0 if there is none */

    struct thread *next, *next_free;
};

/* The calling thread's record, or NULL. */
extern THREAD_LOCAL struct thread *thread_current;

/* Gives a member of a record its memory if it has none, and returns it, or NULL. The caller holds
 * the thread's lock, unless only the thread itself uses that member. */
#define THREAD_MEMORY(member, count, need)                                                         \
    ((member) ? (member) : ((member) = thread_memory_allocate((count) * sizeof *(member), need)))

/* Guards everything below. */
extern struct lock threads_lock;

/* Returns a cleared record, or NULL if there is no memory. */
struct thread *threads_allocate(void);
void threads_release(struct thread *thread);

/* Makes the record that of a running thread. */
void threads_enter(struct thread *thread, pid_t id, bool is_announced);

/* The running threads: for (t = threads_next(NULL); t; t = threads_next(t)). */
struct thread *threads_next(struct thread *previous);
size_t threads_count(void);

/* The record for `id` that is not announced, or NULL. */
struct thread *threads_find_unannounced(pid_t id);

/* Adds the threads in /proc/self/task that have no record. */
void threads_discover(void);
