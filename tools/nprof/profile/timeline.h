/* When a profile's values came about. Each sample has a list of events, so whatever keeps, drops,
 * names or relabels a sample does the same to its part of the timeline. An event's stack, thread,
 * process and state are its sample's.
 *
 * Times are Unix nanoseconds. Those of events are kept in whole microseconds. */
#pragma once

#include "format/varint.h"
#include "profile/lookup.h"
#include "profile/profile.h"

enum timeline_kind {
    /* Events are shares of their sample, and have positive values. See event_scale. */
    TIMELINE_TIME,
    /* Events are changes in the bytes that their sample has in use, so what it held at a moment is
     * the sum of those up to then. They have no length. */
    TIMELINE_MEMORY,
};

struct event {
    int64_t time;
    /* 0 for a sample that was taken at `time`. Otherwise the value is spread evenly over this much
     * time from then on: a wait, or a window in a coarse part of the timeline. */
    int64_t length;
    int64_t value;  /* nanoseconds or bytes */
    uint32_t spans; /* those that it fell in: a chain from timeline_link_span, or 0 */
};

/* Packed into about 4 bytes each, in the order in which they were added. */
struct event_list {
    uint8_t *bytes;
    size_t size, capacity, count;
    int64_t total; /* of the values */
    struct event last;
};

/* A label's value, from when it was set until it changed. */
struct label_span {
    const char *key, *value;
    int64_t start, length;
    uint64_t id;        /* the same in each file that has a part of it; or 0 */
    bool is_unfinished; /* its end was not recorded, so it lasted at least `length` */
};

struct span_link {
    uint32_t span; /* an index into `spans` */
    uint32_t next; /* an earlier link's index plus 1, or 0 */
};

struct resident_memory {
    int64_t time, process_id, bytes;
};

struct timeline {
    enum timeline_kind kind;
    int64_t origin;       /* the start of the run, which times shown to the user count from */
    int64_t start, end;   /* what it covers; every event lies within */
    int64_t coarse_until; /* before this, events may be windows with no spans; 0 if none are */
    GArray *spans;        /* struct label_span; filters leave some that no event refers to */
    GArray *links;        /* struct span_link */
    GArray *resident;     /* struct resident_memory; each process's are in time order */
    GPtrArray *lists;     /* owns every struct event_list */
};

/* Times past this, in 2116, are damage. Below it, the sum of two cannot overflow. */
#define TIMELINE_MAX_TIME (INT64_MAX / 2)
#define EVENT_TIME_UNIT INT64_C(1000)

/* Set when nothing will use them, so that readers save the time and the memory. */
extern bool timelines_are_skipped;

/* Gives the profile a timeline with no events. */
struct timeline *timeline_init(Profile *profile, enum timeline_kind kind, int64_t start,
                               int64_t end);
void timeline_free(struct timeline *timeline);

/* `reason` completes "the profile has no timeline, since". It must be a constant. */
void timeline_drop(Profile *profile, const char *reason);

/* Fails, with the reason, if the profile has none for `flag` to work on. */
bool timeline_require(const Profile *profile, const char *flag, GError **error);

/* For a list that is no sample's, and starts as all zeros. The event must come from a timeline. */
void event_list_append(struct event_list *list, const struct event *event);

/* Widens the timeline to cover the event. Events may come in any order. */
void timeline_add_event(struct timeline *timeline, struct sample *sample, struct event event);

/* Multiplies the values of a time profile's events. None falls below 1, or rises above an hour. */
void event_list_scale(struct event_list *list, double factor);

/* Whether the profile counts time. Otherwise its events' values are only estimates of that. */
bool profile_counts_time(const Profile *profile);

/* The nanoseconds that a sample stands for; at least 1. Unless the profile counts time, that is the
 * mean of its events, and takes a pass over the samples. */
int64_t timeline_period(const Profile *profile);

/* Interns the span's texts, and returns its index. */
uint32_t timeline_add_span(Profile *profile, const struct label_span *span);

/* Returns a chain of the span and those of the chain `next`. */
uint32_t timeline_link_span(struct timeline *timeline, uint32_t span, uint32_t next);

static inline struct label_span *timeline_span(const struct timeline *timeline, uint32_t index)
{
    return &g_array_index(timeline->spans, struct label_span, index);
}

/* The first link of a chain that is not 0. */
static inline const struct span_link *timeline_link(const struct timeline *timeline, uint32_t chain)
{
    return &g_array_index(timeline->links, struct span_link, chain - 1);
}

/* What turns the values of a sample's events into those of one sample type. It is 1 for `cpu` and
 * `wall`, unless something has scaled the sample. */
static inline double event_scale(const struct sample *sample, size_t sample_index)
{
    int64_t total = sample->events ? sample->events->total : 0;
    return total ? (double)sample->values[sample_index] / (double)total : 0;
}

/* The part of an event's value that came before `time`. */
static inline int64_t event_value_before(const struct event *event, int64_t time)
{
    if (time <= event->time)
        return 0;
    if (!event->length || time - event->time >= event->length)
        return event->value;
    return (int64_t)((__int128)event->value * (time - event->time) / event->length);
}

/* Packed, an event is a head and the fields that differ from the last event's, as varints. The head
 * has the step in time above these bits. */
enum {
    EVENT_HAS_LENGTH = 1 << 0,
    EVENT_HAS_VALUE = 1 << 1,
    EVENT_HAS_SPANS = 1 << 2,
    EVENT_FLAG_BITS = 3
};

/*     for (struct event_cursor at = events_of(sample); event_next(&at);)
 *         use(&at.event); */
struct event_cursor {
    struct varint_reader bytes;
    struct event event;
};

static inline struct event_cursor events_in(const struct event_list *list)
{
    return list ? (struct event_cursor){.bytes = {list->bytes, list->bytes + list->size, false}}
                : (struct event_cursor){0};
}

static inline struct event_cursor events_of(const struct sample *sample)
{
    return events_in(sample->events);
}

static inline bool event_next(struct event_cursor *cursor)
{
    if (cursor->bytes.next == cursor->bytes.end)
        return false;
    struct event *event = &cursor->event;
    uint64_t head = varint_take(&cursor->bytes);
    /* Unsigned, since the bytes may come from a damaged file. */
    event->time =
        (int64_t)(event->time + (uint64_t)unzigzag(head >> EVENT_FLAG_BITS) * EVENT_TIME_UNIT);
    if (head & EVENT_HAS_LENGTH)
        event->length = (int64_t)(varint_take(&cursor->bytes) * EVENT_TIME_UNIT);
    if (head & EVENT_HAS_VALUE)
        event->value = unzigzag(varint_take(&cursor->bytes));
    if (head & EVENT_HAS_SPANS)
        event->spans += (uint32_t)unzigzag(varint_take(&cursor->bytes));
    return !cursor->bytes.is_cut;
}

/* Adds timelines up, for merging and copying. All zeros is ready for the first profile. */
struct timeline_merger {
    struct lookup spans; /* their indices plus 1, by id */
    uint32_t link_offset;
    bool has_begun;
};

/* Call it for each profile before its samples. If one has no timeline, the sum has none. */
void timeline_merge_header(struct timeline_merger *merger, Profile *sum, const Profile *profile);
void timeline_merge_events(const struct timeline_merger *merger, Profile *sum, struct sample *into,
                           const struct sample *sample);
void timeline_merger_deinit(struct timeline_merger *merger);
