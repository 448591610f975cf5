#include "profile/timeline.h"

#include "profile/diagnostics.h"

#include <math.h>

enum {
    EVENT_MAX_BYTES = 4 * VARINT_MAX_BYTES
};

bool timelines_are_skipped;

static void free_list(void *list)
{
    g_free(((struct event_list *)list)->bytes);
    g_free(list);
}

struct timeline *timeline_init(Profile *profile, enum timeline_kind kind, int64_t start,
                               int64_t end)
{
    start = CLAMP(start, 0, TIMELINE_MAX_TIME);
    start -= start % EVENT_TIME_UNIT;
    profile->timeline = g_new(struct timeline, 1);
    *profile->timeline = (struct timeline){
        .kind = kind,
        .origin = start,
        .start = start,
        .end = CLAMP(end, start, TIMELINE_MAX_TIME),
        .spans = g_array_new(false, false, sizeof(struct label_span)),
        .links = g_array_new(false, false, sizeof(struct span_link)),
        .resident = g_array_new(false, false, sizeof(struct resident_memory)),
        .lists = g_ptr_array_new_with_free_func(free_list),
    };
    return profile->timeline;
}

void timeline_free(struct timeline *timeline)
{
    if (!timeline)
        return;
    g_array_unref(timeline->spans);
    g_array_unref(timeline->links);
    g_array_unref(timeline->resident);
    g_ptr_array_unref(timeline->lists);
    g_free(timeline);
}

void timeline_drop(Profile *profile, const char *reason)
{
    for (size_t index = 0; profile->timeline && index < profile->samples->len; index++)
        profile_sample(profile, index)->events = NULL;
    timeline_free(g_steal_pointer(&profile->timeline));
    profile->why_no_timeline = reason;
}

bool timeline_require(const Profile *profile, const char *flag, GError **error)
{
    return profile->timeline ||
           fail(error, "-%s cannot apply: the profile has no timeline, since %s", flag,
                profile->why_no_timeline
                    ? profile->why_no_timeline
                    : "it was written by another tool or by nprof 0.1.0; record it again");
}

void event_list_append(struct event_list *list, const struct event *event)
{
    const struct event *last = &list->last;
    uint64_t head = zigzag((event->time - last->time) / EVENT_TIME_UNIT) << EVENT_FLAG_BITS |
                    (event->length != last->length ? EVENT_HAS_LENGTH : 0) |
                    (event->value != last->value ? EVENT_HAS_VALUE : 0) |
                    (event->spans != last->spans ? EVENT_HAS_SPANS : 0);
    if (list->capacity - list->size < EVENT_MAX_BYTES) {
        list->capacity += list->capacity / 2 + EVENT_MAX_BYTES;
        list->bytes = g_realloc(list->bytes, list->capacity);
    }
    uint8_t *end = varint_put(list->bytes + list->size, head);
    if (head & EVENT_HAS_LENGTH)
        end = varint_put(end, event->length / EVENT_TIME_UNIT);
    if (head & EVENT_HAS_VALUE)
        end = varint_put(end, zigzag(event->value));
    if (head & EVENT_HAS_SPANS)
        end = varint_put(end, zigzag((int32_t)(event->spans - last->spans)));
    list->size = end - list->bytes;
    list->count++;
    list->total = add_saturating(list->total, event->value);
    list->last = *event;
}

void timeline_add_event(struct timeline *timeline, struct sample *sample, struct event event)
{
    event.time = CLAMP(event.time, 0, TIMELINE_MAX_TIME);
    event.time -= event.time % EVENT_TIME_UNIT;
    event.length = CLAMP(event.length, 0, TIMELINE_MAX_TIME - event.time);
    event.length -= event.length % EVENT_TIME_UNIT;
    timeline->start = MIN(timeline->start, event.time);
    timeline->origin = MIN(timeline->origin, event.time);
    timeline->end = MAX(timeline->end, event.time + MAX(event.length, 1));
    if (!sample->events) {
        sample->events = g_new0(struct event_list, 1);
        g_ptr_array_add(timeline->lists, sample->events);
    }
    event_list_append(sample->events, &event);
}

void event_list_scale(struct event_list *list, double factor)
{
    struct event_list scaled = {0};
    for (struct event_cursor at = events_in(list); event_next(&at);) {
        struct event event = at.event;
        event.value = llround(CLAMP((double)event.value * factor, 1, 3600e9));
        event_list_append(&scaled, &event);
    }
    g_free(list->bytes);
    *list = scaled;
}

bool profile_counts_time(const Profile *profile)
{
    return g_str_equal(profile->period_type.unit, "nanoseconds");
}

int64_t timeline_period(const Profile *profile)
{
    if (profile_counts_time(profile) && profile->period > 1)
        return profile->period;
    int64_t total = 0, count = 0;
    for (size_t index = 0; index < profile->samples->len; index++) {
        const struct event_list *events = profile_sample(profile, index)->events;
        total = add_saturating(total, events ? events->total : 0);
        count += events ? (int64_t)events->count : 0;
    }
    return MAX(total / MAX(count, 1), 1);
}

uint32_t timeline_add_span(Profile *profile, const struct label_span *span)
{
    struct label_span added = *span;
    added.key = profile_intern(profile, span->key);
    added.value = profile_intern(profile, span->value);
    added.start = CLAMP(span->start, 0, TIMELINE_MAX_TIME);
    added.length = CLAMP(span->length, 0, TIMELINE_MAX_TIME - added.start);
    g_array_append_val(profile->timeline->spans, added);
    return profile->timeline->spans->len - 1;
}

uint32_t timeline_link_span(struct timeline *timeline, uint32_t span, uint32_t next)
{
    struct span_link link = {span, next};
    g_array_append_val(timeline->links, link);
    return timeline->links->len;
}

/* A span that lasted across a change of files has a part in each. */
static uint32_t merge_span(struct timeline_merger *merger, Profile *sum,
                           const struct label_span *span)
{
    if (!span->id)
        return timeline_add_span(sum, span);
    void **place = lookup_number(&merger->spans, span->id);
    if (!*place)
        *place = GSIZE_TO_POINTER(timeline_add_span(sum, span) + 1);
    uint32_t index = GPOINTER_TO_SIZE(*place) - 1;
    struct label_span *known = timeline_span(sum->timeline, index);
    if (known->is_unfinished) {
        known->length = span->is_unfinished ? MAX(known->length, span->length) : span->length;
        known->is_unfinished = span->is_unfinished;
    }
    return index;
}

static void merge_spans(struct timeline_merger *merger, Profile *sum, const struct timeline *other)
{
    g_autofree uint32_t *indices = g_new(uint32_t, other->spans->len);
    for (size_t index = 0; index < other->spans->len; index++)
        indices[index] = merge_span(merger, sum, timeline_span(other, index));
    merger->link_offset = sum->timeline->links->len;
    for (size_t chain = 1; chain <= other->links->len; chain++) {
        const struct span_link *link = timeline_link(other, chain);
        timeline_link_span(sum->timeline, indices[link->span],
                           link->next ? link->next + merger->link_offset : 0);
    }
}

void timeline_merge_header(struct timeline_merger *merger, Profile *sum, const Profile *profile)
{
    const struct timeline *other = profile->timeline;
    if (!merger->has_begun && other)
        timeline_init(sum, other->kind, other->start, other->end);
    else if (!merger->has_begun)
        sum->why_no_timeline = profile->why_no_timeline;
    else if (!other != !sum->timeline || (other && other->kind != sum->timeline->kind))
        timeline_drop(sum, "not every file that it was merged from has one");
    merger->has_begun = true;

    struct timeline *timeline = sum->timeline;
    if (!timeline || !other)
        return;
    timeline->origin = MIN(timeline->origin, other->origin);
    timeline->start = MIN(timeline->start, other->start);
    timeline->end = MAX(timeline->end, other->end);
    timeline->coarse_until = MAX(timeline->coarse_until, other->coarse_until);
    g_array_append_vals(timeline->resident, other->resident->data, other->resident->len);
    merge_spans(merger, sum, other);
}

void timeline_merge_events(const struct timeline_merger *merger, Profile *sum, struct sample *into,
                           const struct sample *sample)
{
    for (struct event_cursor at = events_of(sample); sum->timeline && event_next(&at);) {
        struct event event = at.event;
        event.spans += event.spans ? merger->link_offset : 0;
        timeline_add_event(sum->timeline, into, event);
    }
}

void timeline_merger_deinit(struct timeline_merger *merger)
{
    lookup_deinit(&merger->spans);
}
