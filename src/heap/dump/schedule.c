#include "heap/dump/schedule.h"

#include "base/kernel/system.h"

/* A draft is due once the heap has grown by a part of itself, so their number follows the
 * logarithm of its size. */
#define LEAST_GROWTH (UINT64_C(8) << 20)
enum {
    GROWTH_DIVISOR = 8
};

/* A heap that rises and falls, or churns, could ask for dumps without end. After a burst, those
 * come at most once a second, and take at most one part in 500 of the time. */
#define LEAST_WAIT SECOND
#define BURST (30 * SECOND)
enum {
    WAIT_PER_COST = 500
};

void schedule_init(struct schedule *schedule, struct dump_intervals intervals)
{
    *schedule = (struct schedule){.intervals = intervals};
    schedule_note_dump(schedule, &(struct heap_account){0}, DUMP_FINISHED);
}

static bool has_passed(uint64_t value, uint64_t mark, uint64_t interval)
{
    return interval && value >= mark && value - mark >= interval;
}

static bool has_grown(uint64_t in_use, uint64_t mark)
{
    uint64_t step = mark / GROWTH_DIVISOR;
    return has_passed(in_use, mark, step > LEAST_GROWTH ? step : LEAST_GROWTH);
}

static bool is_within_rate_limit(const struct schedule *schedule)
{
    return schedule->waits_end < time_coarse() + BURST;
}

enum dump_kind schedule_check(struct schedule *schedule, const struct heap_account *total)
{
    const struct dump_intervals *intervals = &schedule->intervals;
    uint64_t in_use = total->in_use.bytes, allocated = total->allocated.bytes;
    schedule->lowest = in_use < schedule->lowest ? in_use : schedule->lowest;
    if ((has_passed(allocated, schedule->allocated, intervals->allocation) &&
         (intervals->allocation != DEFAULT_ALLOCATION_INTERVAL ||
          is_within_rate_limit(schedule))) ||
        has_passed(allocated - in_use, schedule->freed, intervals->deallocation) ||
        has_passed(in_use, schedule->highest_finished, intervals->in_use) ||
        (intervals->time && time_coarse() >= schedule->alarm))
        return DUMP_FINISHED;
    if (has_grown(in_use, schedule->highest) ||
        (has_grown(in_use, schedule->lowest) && is_within_rate_limit(schedule)))
        return DUMP_DRAFT;
    return DUMP_NONE;
}

void schedule_note_dump(struct schedule *schedule, const struct heap_account *total,
                        enum dump_kind kind)
{
    uint64_t in_use = total->in_use.bytes;
    schedule->lowest = in_use;
    schedule->highest = in_use > schedule->highest ? in_use : schedule->highest;
    if (kind != DUMP_FINISHED)
        return;
    schedule->allocated = total->allocated.bytes;
    schedule->freed = total->allocated.bytes - in_use;
    if (in_use > schedule->highest_finished)
        schedule->highest_finished = in_use;
    schedule->alarm =
        schedule->intervals.time ? time_coarse() + (int64_t)schedule->intervals.time : INT64_MAX;
}

void schedule_note_cost(struct schedule *schedule, int64_t cost)
{
    int64_t now = time_coarse(), wait = cost * WAIT_PER_COST;
    int64_t until = (schedule->waits_end > now ? schedule->waits_end : now) +
                    (wait > LEAST_WAIT ? wait : LEAST_WAIT);
    /* Dumps that were asked for, or could not wait, must not put off others without end. */
    schedule->waits_end = until < now + BURST + wait ? until : now + BURST + wait;
}
