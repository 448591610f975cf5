#include "web/page/stalls.h"

#include "report/states.h"

#include <math.h>

enum {
    MOST_STALLS = 5000,
    /* A longer gap between samples means that the thread slept, not that it was preempted. */
    LONGEST_GAP_NS = 500000000,
    LONGEST_GAP_PERIODS = 10,
    NEIGHBOURS = 16, /* on each side of a stall */
    ROOT_PATH = 0,
    NO_PATH = 0, /* the root is nobody's callee */
};

/* How many stretches in a profile may score above chance_score with no cause. */
static const double FALSE_ALARMS = 0.1;
/* How far, together, the stalls of one call path must exceed chance: by a thousand times. */
static const double LEAST_EVIDENCE = 6.9;
/* A wait with more of its thread's time is where that thread idles. */
static const double IDLE_SHARE = 0.5;
/* Of the thread's time, what must be in other code that runs both before a stall and after it. */
static const double LEAST_INTERRUPTED_SHARE = 0.15;
/* A stall needs this share of its thread's average rate of samples. With less, it is a job that
 * runs now and then. */
static const double LEAST_DENSITY = 0.3;
/* A callee with this much of a stall's samples accounts for the stall. */
static const double DOMINANT_SHARE = 0.8;

struct call_path {
    uint32_t parent, first_callee, next_sibling;
    int64_t first, last; /* the times of its events */
    double time;
    double evidence;
};

/* A track's stacks, with each frame as the number of the call path that leads to it. */
struct call_tree {
    GArray *paths;  /* struct call_path */
    GArray *frames; /* uint32_t */
    size_t *starts; /* by member */
    size_t greatest_depth;
};

/* A call that the thread has been in since `start`. */
struct open_call {
    uint32_t path, sample;
    int64_t start;
    double time_before, samples_before; /* the track's, up to then */
    size_t first_stall;                 /* those found from here on lie within it */
    size_t first_event;
};

/* One pass over a track's events, in order of time. */
struct sweep {
    struct stall_search *search;
    uint32_t track;
    const TrackEvents *events;
    size_t next; /* of those */
    struct call_tree tree;
    double density; /* the share of its life that the thread was sampled in */
    struct open_call *calls;
    size_t depth;
    int64_t end;               /* of the last event */
    bool is_waiting;           /* in that event */
    double time, sample_count; /* of all events so far */
};

static struct call_path *path_at(const struct call_tree *tree, uint32_t index)
{
    return &g_array_index(tree->paths, struct call_path, index);
}

void stall_search_init(struct stall_search *search, const Profile *profile,
                       const struct stacks *stacks, const GArray *order, size_t event_count)
{
    *search = (struct stall_search){
        .profile = profile,
        .stacks = stacks,
        .order = order,
        .period = (double)timeline_period(profile),
        .chance_score = log((double)MAX(event_count, 1) / FALSE_ALARMS),
        .found = g_array_new(false, false, sizeof(struct stall)),
    };
}

void stall_search_deinit(struct stall_search *search)
{
    g_array_unref(search->found);
}

static void add_to_path(struct call_path *path, const struct call_path *part)
{
    path->first = MIN(path->first, part->first);
    path->last = MAX(path->last, part->last);
    path->time += part->time;
}

static struct call_tree build_tree(const struct stall_search *search, const GArray *members)
{
    struct call_tree tree = {.paths = g_array_new(false, false, sizeof(struct call_path)),
                             .frames = g_array_new(false, false, sizeof(uint32_t)),
                             .starts = g_new0(size_t, members->len + 1)};
    const struct call_path empty = {.first = INT64_MAX};
    g_array_append_val(tree.paths, empty);
    const struct stacks *stacks = search->stacks;
    struct lookup numbers = {0};
    for (size_t member = 0; member < members->len; member++) {
        uint32_t sample = member_sample(search->order, members, member), path = ROOT_PATH;
        if (!is_threads_own_time(search->profile, profile_sample(search->profile, sample))) {
            tree.starts[member + 1] = tree.frames->len;
            continue;
        }
        struct call_path own = empty;
        for (struct event_cursor at = events_of(profile_sample(search->profile, sample));
             event_next(&at);)
            add_to_path(&own, &(struct call_path){.first = at.event.time,
                                                  .last = at.event.time + at.event.length,
                                                  .time = (double)at.event.value});
        add_to_path(path_at(&tree, ROOT_PATH), &own);
        for (size_t frame = stacks->starts[sample]; frame < stacks->starts[sample + 1]; frame++) {
            uint32_t parent = path;
            path = lookup_pair(&numbers, parent, stacks_site(stacks, frame)->function->index) + 1;
            if (path == tree.paths->len) {
                g_array_append_val(tree.paths, empty);
                path_at(&tree, path)->parent = parent;
                path_at(&tree, path)->next_sibling = path_at(&tree, parent)->first_callee;
                path_at(&tree, parent)->first_callee = path;
            }
            add_to_path(path_at(&tree, path), &own);
            g_array_append_val(tree.frames, path);
        }
        tree.starts[member + 1] = tree.frames->len;
        tree.greatest_depth = MAX(tree.greatest_depth, tree.frames->len - tree.starts[member]);
    }
    lookup_deinit(&numbers);
    return tree;
}

/* The time in the branches beside the stall's that run both before it and after it. */
static double interrupted_time(const struct call_tree *tree, const struct stall *stall)
{
    /* No other event lies within a stall, but timers are early and late. */
    int64_t middle = stall->start + (stall->end - stall->start) / 2;
    double time = 0;
    for (uint32_t path = stall->path; path != ROOT_PATH; path = path_at(tree, path)->parent) {
        uint32_t other = path_at(tree, path_at(tree, path)->parent)->first_callee;
        for (; other != NO_PATH; other = path_at(tree, other)->next_sibling) {
            const struct call_path *branch = path_at(tree, other);
            if (other != path && branch->first < middle && middle < branch->last)
                time += branch->time;
        }
    }
    return time;
}

/* A path that is rare in the whole run may be common just then. The call has just been closed. */
static double share_nearby(const struct sweep *sweep, const struct open_call *call)
{
    const size_t ends[][2] = {
        {call->first_event - MIN(call->first_event, NEIGHBOURS), call->first_event},
        {sweep->next, MIN(sweep->next + NEIGHBOURS, sweep->events->list.count)}};
    size_t count = 0, same = 0;
    for (size_t side = 0; side < G_N_ELEMENTS(ends); side++) {
        for (size_t index = ends[side][0]; index < ends[side][1]; index++, count++) {
            uint32_t member = sweep->events->members[index];
            size_t frame = sweep->tree.starts[member] + sweep->depth;
            same += frame < sweep->tree.starts[member + 1] &&
                    g_array_index(sweep->tree.frames, uint32_t, frame) == call->path;
        }
    }
    return (double)same / (double)count;
}

/* Of a call and those within it, one is kept. A callee with most of the stall is the culprit,
 * unless the caller is little but a wrapper around it. Other callees are the details of a longer
 * stall, unless they say far more. */
static void add_stall(GArray *found, size_t first_within, struct stall stall)
{
    for (size_t index = first_within; index < found->len; index++) {
        const struct stall *within = &g_array_index(found, struct stall, index);
        bool dominates = within->sample_count >= DOMINANT_SHARE * stall.sample_count;
        if (dominates ? within->share < DOMINANT_SHARE * stall.share
                      : within->score > 2 * stall.score)
            return;
        if (dominates) {
            stall.sample = within->sample;
            stall.inner = within->inner;
        }
    }
    g_array_set_size(found, first_within);
    g_array_append_val(found, stall);
}

static void close_call(struct sweep *sweep)
{
    const struct open_call *call = &sweep->calls[--sweep->depth];
    double repeats = sweep->sample_count - call->samples_before - 1;
    if (repeats < 2)
        return;
    double total = path_at(&sweep->tree, ROOT_PATH)->time;
    double share = path_at(&sweep->tree, call->path)->time / total;
    if (repeats * -log(share) <= sweep->search->chance_score)
        return;
    struct stall stall = {.track = sweep->track,
                          .start = call->start,
                          .end = sweep->end,
                          .score = repeats * -log(fmax(share, share_nearby(sweep, call))),
                          .sample_count = repeats + 1,
                          .share = share,
                          .path = call->path,
                          .sample = call->sample,
                          .outer = sweep->depth,
                          .inner = sweep->depth};
    if (!(sweep->is_waiting && share > IDLE_SHARE) && stall.score > sweep->search->chance_score &&
        sweep->time - call->time_before >=
            LEAST_DENSITY * sweep->density * (double)(stall.end - stall.start) &&
        interrupted_time(&sweep->tree, &stall) >= LEAST_INTERRUPTED_SHARE * total)
        add_stall(sweep->search->found, call->first_stall, stall);
}

static void follow_event(struct sweep *sweep, const struct event *event, uint32_t sample)
{
    const struct stall_search *search = sweep->search;
    const struct sample *seen =
        profile_sample(search->profile, g_array_index(search->order, uint32_t, sample));
    if (!is_threads_own_time(search->profile, seen))
        return;
    int64_t start = event->length ? event->time : event->time - event->value;
    const size_t *starts = &sweep->tree.starts[sweep->events->members[sweep->next]];
    /* In a coarse window, the order of the stacks is unknown. */
    bool is_window =
        event->time < search->profile->timeline->coarse_until && event->value < event->length / 2;
    size_t depth = is_window ? 0 : starts[1] - starts[0], shared = 0;
    const uint32_t *paths = depth ? &g_array_index(sweep->tree.frames, uint32_t, *starts) : NULL;
    if ((double)start - (double)sweep->end <=
        MAX(LONGEST_GAP_NS, LONGEST_GAP_PERIODS * search->period))
        while (shared < MIN(depth, sweep->depth) && sweep->calls[shared].path == paths[shared])
            shared++;
    while (sweep->depth > shared)
        close_call(sweep);
    for (; sweep->depth < depth; sweep->depth++)
        sweep->calls[sweep->depth] = (struct open_call){
            paths[sweep->depth], sample,     start, sweep->time, sweep->sample_count,
            search->found->len,  sweep->next};

    /* A wait is watched throughout. A running thread's sample may stand for several periods, but it
     * saw the stack only once, and the time in the queue is charged to that same stack. */
    double periods = (double)event->value / search->period;
    sweep->is_waiting = state_of(seen) == STATE_WAITING;
    if (state_of(seen) != STATE_RUNNABLE)
        sweep->sample_count += sweep->is_waiting ? periods : MIN(periods, 1);
    sweep->time += (double)event->value;
    sweep->end = event->time + event->length;
}

/* Short stalls, each of which might be chance, count if they recur. */
static void drop_chance_stalls(const struct sweep *sweep, size_t first)
{
    GArray *found = sweep->search->found;
    for (size_t index = first; index < found->len; index++) {
        const struct stall *stall = &g_array_index(found, struct stall, index);
        path_at(&sweep->tree, stall->path)->evidence += stall->score - sweep->search->chance_score;
    }
    size_t kept = first;
    for (size_t index = first; index < found->len; index++) {
        struct stall stall = g_array_index(found, struct stall, index);
        if (path_at(&sweep->tree, stall.path)->evidence >= LEAST_EVIDENCE)
            g_array_index(found, struct stall, kept++) = stall;
    }
    g_array_set_size(found, kept);
}

void stall_search_track(struct stall_search *search, uint32_t track, const GArray *members,
                        const TrackEvents *events)
{
    struct sweep sweep = {
        .search = search, .track = track, .events = events, .tree = build_tree(search, members)};
    const struct call_path *root = path_at(&sweep.tree, ROOT_PATH);
    sweep.density = MIN(root->time / ((double)root->last - (double)root->first + 1), 1);
    sweep.calls = g_new(struct open_call, sweep.tree.greatest_depth);
    size_t first = search->found->len;
    /* The calls that are still open at the end have interrupted nothing, and are left. */
    for (struct event_cursor at = events_in(&events->list); event_next(&at); sweep.next++)
        follow_event(&sweep, &at.event,
                     g_array_index(members, uint32_t, events->members[sweep.next]));
    drop_chance_stalls(&sweep, first);
    g_free(sweep.calls);
    g_array_unref(sweep.tree.paths);
    g_array_unref(sweep.tree.frames);
    g_free(sweep.tree.starts);
}

static int highest_score_first(gconstpointer left, gconstpointer right)
{
    const struct stall *a = left, *b = right;
    return (a->score < b->score) - (a->score > b->score);
}

void stall_search_finish(struct stall_search *search)
{
    g_array_sort(search->found, highest_score_first);
    g_array_set_size(search->found, MIN(search->found->len, MOST_STALLS));
}
