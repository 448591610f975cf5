#include "web/page/page_timeline.h"

#include "profile/spans.h"
#include "transform/samples.h"
#include "web/page/packed.h"
#include "web/page/stalls.h"

#include <math.h>

enum {
    /* The microseconds of a sample are noise, and take half of its room. A page with more events
     * than this keeps their times only to a tenth of the period. */
    MOST_EXACT_EVENTS = 500000,
    TICKS_IN_PERIOD = 10,
    LONGEST_TICK = 1000000,
};

struct writer {
    const Profile *profile;
    const struct timeline *timeline;
    const GArray *order;
    int64_t tick; /* events' times are whole multiples of this */
    GString *bytes;
};

/* Packs what `item` gives for each `index` below `count`. */
#define PACK_EACH(writer, count, item)                                                             \
    do {                                                                                           \
        g_autofree int64_t *items = g_new(int64_t, count);                                         \
        for (size_t index = 0; index < (count); index++)                                           \
            items[index] = (item);                                                                 \
        pack_column((writer)->bytes, items, count);                                                \
    } while (0)

/* The same for each `at.event` of a list. */
#define PACK_EVENTS(writer, list, item)                                                            \
    do {                                                                                           \
        struct event_cursor at = events_in(list);                                                  \
        PACK_EACH(writer, (list)->count, (event_next(&at), (item)));                               \
    } while (0)

static int64_t step_to(int64_t *last, int64_t next)
{
    int64_t step = next - *last;
    *last = next;
    return step;
}

/* Rounding down keeps each sample on its side of any range whose ends are whole ticks. */
static int64_t page_time(const struct writer *writer, int64_t time)
{
    return (time - writer->timeline->origin) / writer->tick * writer->tick;
}

static int64_t page_length(const struct writer *writer, const struct event *event)
{
    int64_t length =
        page_time(writer, event->time + event->length) - page_time(writer, event->time);
    return event->length ? MAX(length, writer->tick) : 0;
}

static void pack_track(const struct writer *writer, const GArray *members,
                       const TrackEvents *events)
{
    pack_number(writer->bytes, members->len);
    pack_number(writer->bytes, events->list.count);
    PACK_EACH(writer, members->len, g_array_index(members, uint32_t, index));
    PACK_EACH(writer, members->len,
              profile_sample(writer->profile, member_sample(writer->order, members, index))
                  ->events->total);

    const struct event_list *list = &events->list;
    int64_t time = 0, chain = 0;
    PACK_EVENTS(writer, list, step_to(&time, page_time(writer, at.event.time)));
    PACK_EACH(writer, list->count, events->members[index]);
    PACK_EVENTS(writer, list, page_length(writer, &at.event));
    PACK_EVENTS(writer, list, at.event.value);
    PACK_EVENTS(writer, list, at.event.spans ? 2 * step_to(&chain, at.event.spans) + 1 : 0);
}

static int64_t number_text(json_t *texts, struct lookup *numbers, const char *interned)
{
    void **number = lookup_number(numbers, (uintptr_t)interned);
    if (!*number) {
        json_array_append_new(texts, json_text(interned));
        *number = GSIZE_TO_POINTER(json_array_size(texts));
    }
    return (int64_t)GPOINTER_TO_SIZE(*number) - 1;
}

/* Returns the keys and values. Those of spans that the filters have removed stay out of the page.
 */
static json_t *pack_spans(const struct writer *writer, const GPtrArray *tracks)
{
    const struct timeline *timeline = writer->timeline;
    const struct sample *first = profile_sample(writer->profile, 0);
    g_autofree int64_t *sample_tracks = g_new0(int64_t, writer->order->len);
    for (size_t track = 0; track < tracks->len; track++)
        for (size_t member = 0; member < ((GArray *)tracks->pdata[track])->len; member++)
            sample_tracks[member_sample(writer->order, tracks->pdata[track], member)] =
                (int64_t)track;

    g_autofree struct span_summary *seen = summarize_spans(writer->profile);
    const struct label_span *spans = (const struct label_span *)(void *)timeline->spans->data;
    size_t count = timeline->spans->len;
    json_t *texts = json_array();
    struct lookup numbers = {0};
    int64_t start = timeline->origin, span = 0;
    PACK_EACH(writer, count, seen[index].sample ? sample_tracks[seen[index].sample - first] : -1);
    PACK_EACH(writer, count,
              seen[index].sample ? number_text(texts, &numbers, spans[index].key) : 0);
    PACK_EACH(writer, count,
              seen[index].sample ? number_text(texts, &numbers, spans[index].value) : 0);
    PACK_EACH(writer, count,
              step_to(&start, spans[index].start / EVENT_TIME_UNIT * EVENT_TIME_UNIT));
    PACK_EACH(writer, count, spans[index].length / EVENT_TIME_UNIT * EVENT_TIME_UNIT);
    PACK_EACH(writer, count, spans[index].is_unfinished);
    lookup_deinit(&numbers);

    const struct span_link *links = (const struct span_link *)(void *)timeline->links->data;
    PACK_EACH(writer, timeline->links->len, step_to(&span, links[index].span));
    PACK_EACH(writer, timeline->links->len,
              links[index].next ? (int64_t)index + 1 - links[index].next : 0);
    return texts;
}

static json_t *describe_stalls(const struct timeline *timeline, const GArray *stalls)
{
    json_t *rows = json_array();
    for (size_t index = 0; index < stalls->len; index++) {
        const struct stall *stall = &g_array_index(stalls, struct stall, index);
        json_array_append_new(
            rows, json_pack("[iIIIiii]", (int)stall->track,
                            (json_int_t)(MAX(stall->start, timeline->start) - timeline->origin),
                            (json_int_t)(stall->end - timeline->origin), (json_int_t)stall->score,
                            (int)stall->sample, (int)stall->outer, (int)stall->inner));
    }
    return rows;
}

static json_t *describe_resident(const struct timeline *timeline)
{
    json_t *rows = json_array();
    for (size_t index = 0; index < timeline->resident->len; index++) {
        const struct resident_memory *point =
            &g_array_index(timeline->resident, struct resident_memory, index);
        json_array_append_new(
            rows, json_pack("[III]", (json_int_t)add_values(point->time, -timeline->origin),
                            (json_int_t)point->process_id, (json_int_t)point->bytes));
    }
    return rows;
}

static size_t count_events(const Profile *profile)
{
    size_t count = 0;
    for (size_t index = 0; index < profile->samples->len; index++) {
        const struct event_list *events = profile_sample(profile, index)->events;
        count += events ? events->count : 0;
    }
    return count;
}

static int64_t choose_tick(size_t event_count, double period)
{
    int64_t tick = EVENT_TIME_UNIT;
    while (event_count > MOST_EXACT_EVENTS && tick < LONGEST_TICK &&
           (double)(10 * tick * TICKS_IN_PERIOD) <= period)
        tick *= 10;
    return tick;
}

json_t *describe_timeline(const Profile *profile, const struct stacks *stacks, const GArray *order,
                          GString *bytes)
{
    const struct timeline *timeline = profile->timeline;
    size_t event_count = count_events(profile);
    bool is_memory = timeline && timeline->kind == TIMELINE_MEMORY;
    size_t type = profile->default_sample_type;
    if (!timeline || !event_count ||
        (is_memory && !find_sample_index(profile, "inuse_space", &type, NULL)))
        return json_null();

    struct stall_search stalls;
    stall_search_init(&stalls, profile, stacks, order, event_count);
    int64_t tick = choose_tick(event_count, is_memory ? INFINITY : stalls.period);
    struct writer writer = {profile, timeline, order, tick, bytes};
    g_autoptr(GPtrArray) tracks = track_members(profile, order);
    for (uint32_t track = 0; track < tracks->len; track++) {
        g_auto(TrackEvents) events = track_events_of(profile, order, tracks->pdata[track]);
        pack_track(&writer, tracks->pdata[track], &events);
        if (!is_memory)
            stall_search_track(&stalls, track, tracks->pdata[track], &events);
    }
    stall_search_finish(&stalls);

    json_t *described =
        json_pack("{sb si sI sI sI sI sI sf si si si so so so}", "isMemory", is_memory, "type",
                  (int)type, "originMilliseconds", (json_int_t)(timeline->origin / 1000000),
                  "start", (json_int_t)page_time(&writer, timeline->start), "end",
                  (json_int_t)page_time(&writer, timeline->end + tick), "coarseUntil",
                  (json_int_t)(MAX(timeline->coarse_until, timeline->origin) - timeline->origin),
                  "tick", (json_int_t)tick, "period", stalls.period, "trackCount", (int)tracks->len,
                  "spanCount", (int)timeline->spans->len, "linkCount", (int)timeline->links->len,
                  "spanTexts", pack_spans(&writer, tracks), "stallRows",
                  describe_stalls(timeline, stalls.found), "resident", describe_resident(timeline));
    stall_search_deinit(&stalls);
    return described;
}
