#include "web/page/tracks.h"

/* Unpacked for sorting, an event takes over ten times the room. So a long track is sorted a slice
 * of time after another, at the cost of a pass over all its events for each. */
enum {
    LEAST_EVENTS_IN_SLICE = 1 << 15,
    MOST_SLICES = 16
};

struct member_event {
    struct event event;
    uint32_t member;
};

struct numbered_samples {
    const Profile *profile;
    const GArray *order;
};

static size_t event_count(const struct numbered_samples *all, uint32_t number)
{
    const struct sample *sample =
        profile_sample(all->profile, g_array_index(all->order, uint32_t, number));
    return sample->events ? sample->events->count : 0;
}

static int most_events_first(gconstpointer left, gconstpointer right, gpointer all)
{
    size_t a = event_count(all, *(const uint32_t *)left);
    size_t b = event_count(all, *(const uint32_t *)right);
    return (a < b) - (a > b);
}

/* A thread may change its name. The ids of Dask's workers are unique only on their own machine. */
static uint64_t thread_key(const struct label_set *labels)
{
    const char *thread = label_set_find(labels, LABEL_THREAD_ID) ? LABEL_THREAD_ID : LABEL_THREAD;
    const char *keys[] = {LABEL_WORKER, LABEL_PROCESS_ID, thread};
    uint64_t hash = 0;
    for (size_t index = 0; index < G_N_ELEMENTS(keys); index++) {
        const struct label *label = label_set_find(labels, keys[index]);
        hash = hash_word(hash_pointer(hash, label ? label->text : NULL), label ? label->number : 0);
    }
    return hash;
}

GPtrArray *track_members(const Profile *profile, const GArray *order)
{
    GPtrArray *tracks = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    struct numbered_samples all = {profile, order};
    struct lookup by_thread = {0};
    for (uint32_t number = 0; number < order->len; number++) {
        if (!event_count(&all, number))
            continue;
        const struct sample *sample =
            profile_sample(profile, g_array_index(order, uint32_t, number));
        void **members = lookup_number(&by_thread, thread_key(sample->labels));
        if (!*members)
            g_ptr_array_add(tracks, *members = g_array_new(false, false, sizeof(uint32_t)));
        g_array_append_val(*members, number);
    }
    lookup_deinit(&by_thread);
    for (size_t index = 0; index < tracks->len; index++)
        g_array_sort_with_data(tracks->pdata[index], most_events_first, &all);
    return tracks;
}

static int earliest_first(const void *left, const void *right)
{
    const struct event *a = left, *b = right;
    return (a->time > b->time) - (a->time < b->time);
}

/* Adds the events that start from `from` on, and before `to`. */
static void add_slice(TrackEvents *events, const struct numbered_samples *all,
                      const GArray *members, int64_t from, int64_t to)
{
    g_autoptr(GArray) slice = g_array_new(false, false, sizeof(struct member_event));
    for (uint32_t member = 0; member < members->len; member++) {
        const struct sample *sample =
            profile_sample(all->profile, member_sample(all->order, members, member));
        for (struct event_cursor at = events_of(sample); event_next(&at);)
            if (from <= at.event.time && at.event.time < to)
                g_array_append_vals(slice, &(struct member_event){at.event, member}, 1);
    }
    g_array_sort(slice, earliest_first);
    for (size_t index = 0; index < slice->len; index++) {
        const struct member_event *next = &g_array_index(slice, struct member_event, index);
        events->members[events->list.count] = next->member;
        event_list_append(&events->list, &next->event);
    }
}

TrackEvents track_events_of(const Profile *profile, const GArray *order, const GArray *members)
{
    const struct numbered_samples all = {profile, order};
    size_t count = 0;
    for (size_t member = 0; member < members->len; member++)
        count += event_count(&all, g_array_index(members, uint32_t, member));
    TrackEvents events = {.members = g_new(uint32_t, count)};

    const struct timeline *timeline = profile->timeline;
    int64_t slices = (int64_t)CLAMP(count / LEAST_EVENTS_IN_SLICE, 1, MOST_SLICES);
    int64_t length = (timeline->end - timeline->start) / slices;
    for (int64_t slice = 0; slice < slices; slice++)
        add_slice(&events, &all, members, slice ? timeline->start + slice * length : 0,
                  slice + 1 < slices ? timeline->start + (slice + 1) * length : INT64_MAX);
    return events;
}

void track_events_deinit(TrackEvents *events)
{
    g_free(events->list.bytes);
    g_free(events->members);
}
