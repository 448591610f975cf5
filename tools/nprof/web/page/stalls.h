/* Finds where a thread stayed in one call for far longer than chance would have it. That shows a
 * stall even while the load is flat, as when a busy server runs one slow command.
 *
 * If a call path has the share p of its thread's time, n samples in a row fall in it with a chance
 * of about p^(n-1). A stall's score is minus the logarithm of that. It must also interrupt the
 * thread's usual work, as starting up and the phases of a batch job do not. */
#pragma once

#include "web/page/tracks.h"
#include "web/stacks.h"

struct stall {
    uint32_t track;
    int64_t start, end;
    double score, sample_count, share; /* the last two are n and p */
    uint32_t path;                     /* its call path, within the track */
    /* It stayed in this sample's frames from `outer` to `inner`, counted from the root. */
    uint32_t sample, outer, inner;
};

struct stall_search {
    const Profile *profile;
    const struct stacks *stacks;
    const GArray *order; /* as in Page */
    double period;       /* nanoseconds */
    double chance_score; /* what chance alone seldom reaches in a profile of this size */
    GArray *found;       /* struct stall */
};

/* `event_count` is that of all tracks: the more samples, the more happens by chance. */
void stall_search_init(struct stall_search *search, const Profile *profile,
                       const struct stacks *stacks, const GArray *order, size_t event_count);
void stall_search_deinit(struct stall_search *search);

/* Adds one track's stalls to those found. */
void stall_search_track(struct stall_search *search, uint32_t track, const GArray *members,
                        const TrackEvents *events);

/* Leaves as many as a page can show, the highest score first. */
void stall_search_finish(struct stall_search *search);
