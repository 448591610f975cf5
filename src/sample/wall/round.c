#include "sample/wall/round.h"

#include "base/events.h"
#include "base/hot.h"
#include "base/memory.h"
#include "sample/locks/holders.h"
#include "sample/wall/wait_ledger.h"

#include <string.h>

struct due_time {
    struct thread *thread;
    int64_t time;
};

/* When each thread is next due. Asking the threads' records would cost a cache miss for each, in
 * every round, though most are idle. */
static struct {
    struct buffer due_times;
    size_t count;
    bool is_whole;
    unsigned openings; /* wait_ledger_openings, when it was made */
} schedule;

/* Returns when to come back. */
static int64_t visit(struct thread *thread, int64_t now, int64_t length)
{
    if (!thread->id)
        return INT64_MAX;
    wait_ledger_look(thread, now, length);
    if (!thread->wait.lock.type)
        return thread->wait.next_look;
    holders_add_waiter(thread);
    return now;
}

static void visit_all(int64_t now, int64_t length)
{
    schedule.openings = wait_ledger_openings;
    schedule.count = 0;
    schedule.is_whole = true;
    for (struct thread *thread = NULL; (thread = threads_next(thread));) {
        struct due_time next = {thread, visit(thread, now, length)};
        if (buffer_reserve(&schedule.due_times, (schedule.count + 1) * sizeof next))
            ((struct due_time *)schedule.due_times.data)[schedule.count++] = next;
        else
            schedule.is_whole = false;
    }
}

static void visit_due(int64_t now, int64_t length)
{
    struct due_time *first = schedule.due_times.data, *limit = first + schedule.count;
    for (const struct due_time *each = first; each < limit; each++) {
        if (each->time <= now) {
            warm_if_present(each->thread, 1);
            warm_if_present(&each->thread->clock, 1);
            warm_if_present(&each->thread->wait, sizeof each->thread->wait + CACHE_LINE);
        }
    }
    for (struct due_time *each = first; each < limit; each++)
        if (each->time <= now)
            each->time = visit(each->thread, now, length);
}

void round_run(int64_t now, int64_t length)
{
    if (schedule.is_whole && schedule.openings == wait_ledger_openings)
        visit_due(now, length);
    else
        visit_all(now, length);
    holders_charge(now, length);
}

/* The child does not get the buffer. */
static void after_fork(void)
{
    memset(&schedule, 0, sizeof schedule);
}

ON_PROCESS_EVENTS(.after_fork = after_fork);
