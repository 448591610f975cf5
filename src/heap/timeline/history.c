#include "heap/timeline/history.h"

#include "base/kernel/system.h"
#include "heap/allocators/resident.h"
#include "heap/profiles.h"

#define FIRST_STEP (10 * MILLISECOND)
/* Reading what is resident opens a file in the host, so a level heap does it seldom. */
#define LEAST_RESIDENT_INTERVAL (20 * MILLISECOND)
#define LEVEL_RESIDENT_INTERVAL SECOND

/* Every dump repeats the history, so it is kept to what a chart can show. */
enum {
    MOST_POINTS = 1024,
    MOST_CHANGES = 16384,
    MORE_CHANGES_PER_SITE = 4, /* so that two points always fit in half the room */
    /* A turn from rising to falling, or back, gets a point if it is this part of the peak. */
    TURN_SHARE = 64,
    /* The estimate of a small heap that only churns wanders by a few samples. */
    LEVEL_SAMPLES = 8
};

void heap_history_init(struct heap_history *history, int64_t origin)
{
    *history = (struct heap_history){.origin = origin, .step = FIRST_STEP};
}

void heap_history_deinit(struct heap_history *history)
{
    buffer_deinit(&history->points);
    buffer_deinit(&history->changes);
    buffer_deinit(&history->places);
}

static struct heap_point *last_point(const struct heap_history *history)
{
    return heap_history_point(history, history->point_count - 1);
}

static uint32_t change_count(const struct heap_history *history)
{
    return heap_history_first_change(history, history->point_count);
}

/* A site has at most one change in a point, and none if it cancels out. */
static void add_to_last_point(struct heap_history *history, struct heap_change change)
{
    struct heap_point *point = last_point(history);
    struct heap_change *changes = history->changes.data;
    uint32_t *places = history->places.data, place = places[change.site];
    if (place < heap_history_first_change(history, history->point_count - 1) ||
        place >= point->change_limit || changes[place].site != change.site) {
        places[change.site] = point->change_limit;
        changes[point->change_limit++] = change;
    } else if (!(changes[place].bytes += change.bytes)) {
        changes[place] = changes[--point->change_limit];
        places[changes[place].site] = place;
    }
}

/* Joins points [first, limit) into a new last one. They lie beyond it, and so do their changes,
 * from `*next_change` on. */
static void join_points(struct heap_history *history, size_t first, size_t limit,
                        uint32_t *next_change)
{
    struct heap_point joined = *heap_history_point(history, limit - 1);
    for (size_t index = first; index < limit; index++) {
        const struct heap_point *point = heap_history_point(history, index);
        if (point->resident > joined.resident) {
            joined.resident = point->resident;
            joined.resident_time = point->resident_time;
        }
    }
    uint32_t change_limit = joined.change_limit;
    joined.change_limit = change_count(history);
    *heap_history_point(history, history->point_count++) = joined;
    for (; *next_change < change_limit; ++*next_change)
        add_to_last_point(history, ((struct heap_change *)history->changes.data)[*next_change]);
}

static void keep_two_points_of_each_step(struct heap_history *history)
{
    size_t count = history->point_count;
    uint32_t next_change = 0;
    history->point_count = 0;
    for (size_t first = 0, limit; first < count; first = limit) {
        const struct heap_point *points = history->points.data;
        size_t highest = first;
        for (limit = first; limit < count && points[limit].time / history->step ==
                                                 points[first].time / history->step;
             limit++)
            highest = points[limit].in_use > points[highest].in_use ? limit : highest;
        join_points(history, first, highest + 1, &next_change);
        if (highest + 1 < limit)
            join_points(history, highest + 1, limit, &next_change);
    }
}

static void make_room(struct heap_history *history, size_t site_count)
{
    size_t most_changes = MOST_CHANGES + MORE_CHANGES_PER_SITE * site_count;
    if (history->point_count < MOST_POINTS && change_count(history) < most_changes)
        return;
    keep_two_points_of_each_step(history);
    while (history->point_count > MOST_POINTS / 2 || change_count(history) > most_changes / 2) {
        history->step *= 2;
        keep_two_points_of_each_step(history);
    }
}

static uint64_t distance(uint64_t left, uint64_t right)
{
    return left > right ? left - right : right - left;
}

static bool needs_new_point(const struct heap_history *history, int64_t now, bool is_rising,
                            uint64_t peak)
{
    const struct heap_point *last = last_point(history);
    uint64_t before = history->point_count > 1 ? last[-1].in_use : 0;
    return now / history->step != last->time / history->step ||
           (is_rising != history->is_rising && distance(last->in_use, before) > peak / TURN_SHARE);
}

static void read_resident_if_due(struct heap_history *history, int64_t now, uint64_t peak)
{
    struct heap_point *point = last_point(history);
    uint64_t change = distance(point->in_use, history->in_use_at_reading);
    bool is_level =
        change <= peak / TURN_SHARE || change <= LEVEL_SAMPLES * heap_demand.sample_bytes;
    int64_t interval = is_level ? LEVEL_RESIDENT_INTERVAL : LEAST_RESIDENT_INTERVAL;
    int64_t age = now - history->read_at;
    if (history->read_at && (age < interval || age < history->step))
        return;
    history->read_at = point->resident_time = now;
    history->in_use_at_reading = point->in_use;
    point->resident = resident_size_read().total;
}

static void begin_point(struct heap_history *history, size_t site_count)
{
    make_room(history, site_count);
    struct heap_point point = {.in_use = history->point_count ? last_point(history)->in_use : 0,
                               .change_limit = change_count(history)};
    *heap_history_point(history, history->point_count++) = point;
}

void heap_history_add(struct heap_history *history, struct heap_change change, size_t site_count,
                      uint64_t peak)
{
    /* What is left out for want of memory, the reader puts at the end. */
    if (!change.bytes ||
        !buffer_reserve(&history->points, MOST_POINTS * sizeof(struct heap_point)) ||
        !buffer_reserve(&history->changes, (change_count(history) + 1) * sizeof change) ||
        !buffer_reserve(&history->places, site_count * sizeof(uint32_t)))
        return;
    int64_t now = time_now(CLOCK_MONOTONIC) - history->origin;
    if (!history->point_count || needs_new_point(history, now, change.bytes > 0, peak))
        begin_point(history, site_count);
    if (!last_point(history)->resident)
        read_resident_if_due(history, now, peak);
    history->is_rising = change.bytes > 0;
    last_point(history)->time = now;
    last_point(history)->in_use += change.bytes;
    add_to_last_point(history, change);
}
