#include "report/time/steps.h"

#include "profile/timeline.h"
#include "transform/time/duration.h"

#include <math.h>

enum {
    USUAL_MOST_STEPS = 100,
    MOST_STEPS = 5000,
    FEWEST_PERIODS = 5 /* in a step of the usual length */
};

/* 1, 2 and 5 times a power of ten, and from 10 s on what clocks are divided into. */
static int64_t usual_length(const Profile *profile)
{
    static const int seconds[] = {10, 20, 30, 60, 120, 300, 600, 1200, 1800, 3600, 7200, 21600};
    const struct timeline *timeline = profile->timeline;
    int64_t least = (timeline->end - timeline->start) / USUAL_MOST_STEPS;
    if (timeline->kind == TIMELINE_TIME)
        least = MAX(least, FEWEST_PERIODS * MIN(timeline_period(profile), BILLION));
    for (int64_t power = BILLION / 1000; power <= BILLION; power *= 10)
        for (int64_t digit = 1; digit <= 5; digit = digit * 5 / 2)
            if (power * digit >= least)
                return power * digit;
    for (size_t index = 0; index < G_N_ELEMENTS(seconds); index++)
        if (seconds[index] * BILLION >= least)
            return seconds[index] * BILLION;
    const int64_t day = 86400 * BILLION;
    return (least / day + 1) * day;
}

static bool lay_out(Steps *steps, const struct report_request *request, GError **error)
{
    const struct timeline *timeline = request->profile->timeline;
    const char *wanted = request->options->step;
    steps->length = usual_length(request->profile);
    if (*wanted && !parse_duration("step", wanted, &steps->length, error))
        return false;
    if (steps->length <= (timeline->end - timeline->start - 1) / MOST_STEPS || !steps->length)
        return fail(error, "-step=%s gives more than %d steps; take longer ones, or add -range",
                    wanted, MOST_STEPS);
    int64_t first = timeline->start - (timeline->start - timeline->origin) % steps->length;
    steps->count = MAX(timeline->end - first - 1, 0) / steps->length + 1;
    steps->each = g_new0(struct step, steps->count);
    for (size_t index = 0; index < steps->count; index++) {
        int64_t start = first + (int64_t)index * steps->length;
        struct step *step = &steps->each[index];
        step->start = MAX(start, timeline->start);
        step->length = MAX(MIN(start + steps->length, timeline->end) - step->start, 1);
    }
    return true;
}

/* One sample's amounts. */
struct spread {
    double *amounts; /* by step */
    GArray *touched; /* size_t: the steps that have any */
    bool *is_touched;
};

static size_t step_at(const Steps *steps, int64_t time)
{
    int64_t second = steps->each[0].start + steps->each[0].length;
    return time < second ? 0 : MIN(1 + (size_t)((time - second) / steps->length), steps->count - 1);
}

static void spread_event(struct spread *spread, const Steps *steps, const struct event *event)
{
    size_t last = step_at(steps, event->time + MAX(event->length - 1, 0));
    int64_t before = 0;
    for (size_t index = step_at(steps, event->time); index <= last; index++) {
        int64_t through =
            index == last ? event->value : event_value_before(event, steps->each[index + 1].start);
        if (!spread->is_touched[index])
            g_array_append_val(spread->touched, index);
        spread->is_touched[index] = true;
        spread->amounts[index] += (double)(through - before);
        before = through;
    }
}

/* A function's part in the profile, and its series once it has any. */
struct function_entry {
    double total;
    size_t last_sample; /* plus 1: a recursive function counts once */
    struct step_series *flat, *cumulative;
};

struct stepper {
    Steps *steps;
    const struct report_request *request;
    NamedStacks named;
    struct function_entry *functions; /* by frame */
    struct spread spread;
};

static void add_to_series(struct stepper *stepper, GPtrArray *all, struct step_series **series,
                          const struct named_stack *stack, uint32_t depth)
{
    if (!*series) {
        *series = g_malloc0(sizeof **series + stepper->steps->count * sizeof(float));
        (*series)->frame = stack->frames[depth];
        g_ptr_array_add(all, *series);
    }
    (*series)->depth = MAX((*series)->depth, depth);
    for (size_t index = 0; index < stepper->spread.touched->len; index++) {
        size_t step = g_array_index(stepper->spread.touched, size_t, index);
        (*series)->amounts[step] += (float)stepper->spread.amounts[step];
        (*series)->total += fabs(stepper->spread.amounts[step]);
    }
}

static void add_sample(struct stepper *stepper, size_t index)
{
    Steps *steps = stepper->steps;
    struct spread *spread = &stepper->spread;
    const Profile *profile = stepper->request->profile;
    const struct sample *sample = profile_sample(profile, index);
    bool is_memory = profile->timeline->kind == TIMELINE_MEMORY;
    double scale = is_memory ? 1 : event_scale(sample, stepper->request->sample_index);
    for (struct event_cursor at = events_of(sample); scale && event_next(&at);)
        spread_event(spread, steps, &at.event);

    const struct named_stack *stack = stepper->named.of_sample[index];
    uint32_t leaf = stack->depth - 1;
    add_to_series(stepper, steps->flat, &stepper->functions[stack->frames[leaf]->index].flat, stack,
                  leaf);
    for (uint32_t depth = 0; !is_memory && depth < stack->depth; depth++) {
        struct function_entry *function = &stepper->functions[stack->frames[depth]->index];
        if (function->last_sample != index + 1 &&
            function->total >= NOTABLE_PART_OF_STEP * (double)steps->length)
            add_to_series(stepper, steps->cumulative, &function->cumulative, stack, depth);
        function->last_sample = index + 1;
    }

    size_t state = state_of(sample);
    for (size_t place = 0; place < spread->touched->len; place++) {
        size_t step = g_array_index(spread->touched, size_t, place);
        steps->each[step].total += spread->amounts[step];
        steps->each[step].by_state[state] += spread->amounts[step];
        steps->each[step].shown += spread->amounts[step] * scale;
        spread->amounts[step] = 0;
        spread->is_touched[step] = false;
    }
    g_array_set_size(spread->touched, 0);
}

bool steps_init(Steps *steps, const struct report_request *request, GError **error)
{
    *steps = (Steps){.flat = g_ptr_array_new_with_free_func(g_free),
                     .cumulative = g_ptr_array_new_with_free_func(g_free)};
    if (!lay_out(steps, request, error))
        return false;
    const Profile *profile = request->profile;
    struct stepper stepper = {steps, request, named_stacks_of(request, false), NULL,
                              .spread = {g_new0(double, steps->count),
                                         g_array_new(false, false, sizeof(size_t)),
                                         g_new0(bool, steps->count)}};
    stepper.functions = g_new0(struct function_entry, stepper.named.frames->len);
    for (size_t index = 0; index < profile->samples->len; index++) {
        const struct event_list *events = profile_sample(profile, index)->events;
        const struct named_stack *stack = stepper.named.of_sample[index];
        for (uint32_t depth = 0; events && depth < stack->depth; depth++)
            stepper.functions[stack->frames[depth]->index].total += (double)events->total;
    }
    for (size_t index = 0; index < profile->samples->len; index++)
        add_sample(&stepper, index);

    named_stacks_deinit(&stepper.named);
    g_free(stepper.functions);
    g_free(stepper.spread.amounts);
    g_array_unref(stepper.spread.touched);
    g_free(stepper.spread.is_touched);
    return true;
}

void steps_deinit(Steps *steps)
{
    g_free(steps->each);
    g_clear_pointer(&steps->flat, g_ptr_array_unref);
    g_clear_pointer(&steps->cumulative, g_ptr_array_unref);
}
