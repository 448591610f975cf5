#include "read/perf/samples.h"

#include "profile/timeline.h"

struct sum {
    struct sample sample; /* with no values */
    size_t event;
    const char *loss;
    int64_t count, total;
};

PerfSamples perf_samples_start(Profile *profile)
{
    return (PerfSamples){.stack = {profile},
                         .events = g_array_new(false, true, sizeof(struct perf_event)),
                         .sums = g_ptr_array_new_with_free_func(g_free),
                         .first_time = UINT64_MAX};
}

void perf_samples_deinit(PerfSamples *samples)
{
    stack_builder_deinit(&samples->stack);
    for (size_t index = 0; index < samples->events->len; index++)
        g_array_unref(perf_event(samples, index)->paces);
    lookup_deinit(&samples->last_times);
    g_array_unref(samples->events);
    g_ptr_array_unref(samples->sums);
    lookup_deinit(&samples->sums_by_stack);
}

bool perf_samples_add_event(PerfSamples *samples, const char *name, GError **error)
{
    if (samples->events->len == PERF_MAX_EVENTS)
        return fail(error, "it has more than the limit of %d events", PERF_MAX_EVENTS);
    struct perf_event event = {.name = profile_intern(samples->stack.profile, name),
                               .paces = g_array_new(false, false, sizeof(float))};
    g_array_append_val(samples->events, event);
    return true;
}

static const struct label_set *labels_of(Profile *profile, const struct perf_sample *sample)
{
    struct perf_thread *thread = sample->thread;
    const struct label_set **cached = &thread->labels[sample->is_in_kernel];
    if (!*cached) {
        struct label labels[] = {
            {.key = LABEL_CPU_MODE, .text = sample->is_in_kernel ? "kernel" : "user"},
            {.key = LABEL_THREAD, .text = thread->name},
            {.key = LABEL_THREAD_ID, .number = thread->id},
            {.key = LABEL_PROCESS, .text = thread->process_name},
            {.key = LABEL_PROCESS_ID, .number = thread->process_id},
        };
        /* The text of perf script may not say which process a thread is in. */
        *cached = profile_intern_labels(profile, labels, thread->process_name ? 5 : 3);
        if (thread->process_name)
            profile_add_process(profile, &(struct process){thread->process_id, thread->process_name,
                                                           thread->process_name});
    }
    return *cached;
}

static bool is_same_stack(const void *item, const void *key)
{
    const struct sum *a = item, *b = key;
    return a->event == b->event && a->loss == b->loss && a->sample.labels == b->sample.labels &&
           a->sample.depth == b->sample.depth &&
           memcmp(a->sample.frames, b->sample.frames, a->sample.depth * sizeof(void *)) == 0;
}

static struct sum *find_sum(PerfSamples *samples, const struct perf_sample *sample)
{
    StackBuilder *stack = &samples->stack;
    if (!stack->depth)
        stack_builder_push_address(stack, 0);
    struct sum wanted = {
        {stack->depth, stack->frames, labels_of(stack->profile, sample), NULL, NULL},
        .event = sample->event,
        .loss = sample->loss};
    size_t size = stack->depth * sizeof(void *);
    uint64_t hash =
        hash_bytes(hash_pointer(sample->event, wanted.sample.labels), stack->frames, size);
    void **place = lookup_place(&samples->sums_by_stack, hash, is_same_stack, &wanted);
    if (!*place) {
        struct sum *sum = *place = g_malloc(sizeof wanted + size);
        *sum = wanted;
        sum->sample.frames = memcpy(sum + 1, stack->frames, size);
        g_ptr_array_add(samples->sums, sum);
    }
    stack->depth = 0;
    return *place;
}

static void note_pace(PerfSamples *samples, const struct perf_sample *sample)
{
    void **last = lookup_number(&samples->last_times, hash_word(sample->event, sample->thread->id));
    if (*last && sample->time > GPOINTER_TO_SIZE(*last)) {
        float pace = (float)(sample->time - GPOINTER_TO_SIZE(*last)) / (float)sample->period;
        g_array_append_val(perf_event(samples, sample->event)->paces, pace);
    }
    *last = GSIZE_TO_POINTER(sample->time);
}

void perf_samples_add(PerfSamples *samples, const struct perf_sample *sample)
{
    Profile *profile = samples->stack.profile;
    struct sum *sum = find_sum(samples, sample);
    struct perf_event *event = perf_event(samples, sample->event);
    int64_t period = (int64_t)MIN(sample->period, INT64_MAX);
    sum->count++;
    event->samples++;
    sum->total = add_saturating(sum->total, period);
    event->total = add_saturating(event->total, period);

    samples->lacks_times |= !sample->time || sample->time > TIMELINE_MAX_TIME;
    if (samples->lacks_times)
        return;
    samples->first_time = MIN(samples->first_time, sample->time);
    samples->last_time = MAX(samples->last_time, sample->time);
    int64_t time = (int64_t)sample->time;
    if (timelines_are_skipped || !period || event->total == INT64_MAX)
        return;
    note_pace(samples, sample);
    timeline_add_event(profile->timeline ?: timeline_init(profile, TIMELINE_TIME, time, time),
                       &sum->sample, (struct event){.time = time, .value = period});
}

/* These count nanoseconds on a processor, so they get the name that our own profiles have. */
static bool is_clock(const char *name)
{
    return g_regex_match_simple("^(cpu|task)-clock\\b", name, G_REGEX_RAW, 0);
}

/* Returns each event's column. Those with no samples, such as perf's dummy, get none. */
static size_t *add_sample_types(PerfSamples *samples)
{
    Profile *profile = samples->stack.profile;
    size_t *columns = g_new0(size_t, samples->events->len + 1);
    bool has_clock = false;
    profile_add_sample_type(profile, "samples", "count");
    for (size_t index = 0; index < samples->events->len; index++) {
        const struct perf_event *event = perf_event(samples, index);
        if (!event->samples)
            continue;
        columns[index] = profile->sample_types->len;
        /* Without its period, a sample counts as 1. */
        bool is_time = is_clock(event->name) && event->total > event->samples;
        profile_add_sample_type(profile, is_time && !has_clock ? "cpu" : event->name,
                                is_time ? "nanoseconds" : "count");
        has_clock |= is_time;
        if (columns[index] == 1) {
            g_autofree char *clock = g_strdup_printf("perf, on %s", event->name);
            profile->clock = profile_intern(profile, clock);
            profile->default_sample_type = 1;
            profile->period_type = *profile_sample_type(profile, 1);
            profile->period = event->total / event->samples;
        }
    }
    return columns;
}

static int compare_paces(const void *left, const void *right)
{
    float a = *(const float *)left, b = *(const float *)right;
    return (a > b) - (a < b);
}

/* A timeline holds time. So a count of cycles, or of any other event, becomes the time in which a
 * thread usually has that many. The median leaves out the gaps in which the thread slept. */
static double nanoseconds_per_count(const PerfSamples *samples, const struct perf_event *event)
{
    if (!event->paces->len)
        return (double)(samples->last_time - samples->first_time) / (double)event->total;
    g_array_sort(event->paces, compare_paces);
    return g_array_index(event->paces, float, (event->paces->len - 1) / 2);
}

static void turn_counts_into_time(const PerfSamples *samples, const size_t *columns)
{
    g_autofree double *factors = g_new0(double, samples->events->len);
    for (size_t index = 0; index < samples->sums->len; index++) {
        const struct sum *sum = samples->sums->pdata[index];
        const char *unit = profile_sample_type(samples->stack.profile, columns[sum->event])->unit;
        if (!sum->sample.events || !g_str_equal(unit, "count"))
            continue;
        if (!factors[sum->event])
            factors[sum->event] = nanoseconds_per_count(samples, perf_event(samples, sum->event));
        event_list_scale(sum->sample.events, factors[sum->event]);
    }
}

void perf_samples_finish(PerfSamples *samples)
{
    Profile *profile = samples->stack.profile;
    g_autofree size_t *columns = add_sample_types(samples);
    turn_counts_into_time(samples, columns);
    g_autofree int64_t *values = g_new0(int64_t, profile->sample_types->len);
    for (size_t index = 0; index < samples->sums->len; index++) {
        const struct sum *sum = samples->sums->pdata[index];
        size_t column = columns[sum->event];
        values[0] = sum->count;
        values[column] = sum->total;
        profile_add_sample(profile, sum->sample.frames, sum->sample.depth, sum->sample.labels,
                           values);
        values[column] = 0;
        profile_sample(profile, profile->samples->len - 1)->events = sum->sample.events;
        if (sum->loss && column == profile->default_sample_type)
            profile_add_loss(profile, sum->loss, sum->total);
        g_clear_pointer(&samples->sums->pdata[index], g_free);
    }
    if (samples->lacks_times)
        timeline_drop(profile, "perf left out the times of its samples");
    else if (samples->sums->len)
        profile->duration = (int64_t)(samples->last_time - samples->first_time);
}
