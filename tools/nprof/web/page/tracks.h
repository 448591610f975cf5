/* A profile's timeline by thread. Samples go by the page's numbers here. */
#pragma once

#include "profile/timeline.h"

/* For each thread, a GArray of its samples (uint32_t), those with most events first. `order` is as
 * in Page. */
GPtrArray *track_members(const Profile *profile, const GArray *order);

/* The events of a track's samples, in time order. */
typedef struct track_events {
    struct event_list list;
    uint32_t *members; /* for each, an index into the track's members */
} TrackEvents;

TrackEvents track_events_of(const Profile *profile, const GArray *order, const GArray *members);
void track_events_deinit(TrackEvents *events);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TrackEvents, track_events_deinit)

/* The profile's index of a track's member. */
static inline uint32_t member_sample(const GArray *order, const GArray *members, size_t member)
{
    return g_array_index(order, uint32_t, g_array_index(members, uint32_t, member));
}

/* Not so for time that other threads spent waiting for it, which only its own sample type has. */
static inline bool is_threads_own_time(const Profile *profile, const struct sample *sample)
{
    return sample->values[profile->default_sample_type] != 0;
}
