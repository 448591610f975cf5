#include "report/time/outliers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    FEWEST_STEPS = 5, /* with fewer, nothing is usual */
    DEVIATIONS = 4,
    EDGE_DEVIATIONS = 2, /* for each of several steps that stand out together */
    /* What lasts for more than one part in this many of the run is a phase of it. */
    PHASE_SHARE = 4
};

/* For a normal distribution, the standard deviation over the median absolute deviation. */
#define DEVIATION_PER_MEDIAN 1.48
/* A callee is named in its caller's place if it has this much of the caller's excess. */
#define CALLEE_SHARE 0.75
#define NOTABLE_PART_OF_PEAK 0.1

static int compare_numbers(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double median(double *numbers, size_t count)
{
    qsort(numbers, count, sizeof *numbers, compare_numbers);
    return numbers[(count - 1) / 2];
}

/* Turns amounts into their differences from the usual one. Returns the noise in a step. `quantum`
 * is the size of one sample, whose counts are noisy even in a steady run. */
static double subtract_usual(const Steps *steps, double *amounts, double quantum)
{
    g_autofree double *scratch = g_new(double, steps->count);
    double mean = 0;
    for (size_t index = 0; index < steps->count; index++) {
        scratch[index] = amounts[index] / (double)steps->each[index].length;
        mean += amounts[index] / (double)steps->count;
    }
    double rate = median(scratch, steps->count);
    for (size_t index = 0; index < steps->count; index++) {
        amounts[index] -= rate * (double)steps->each[index].length;
        scratch[index] = fabs(amounts[index]);
    }
    /* A function with less than a sample in a step has a median of 0. And a thread's samples are
     * evenly spaced, so a function that fills it varies less than by chance. */
    double by_chance =
        MAX(fabs(rate) * (double)steps->length, CLAMP(mean, 0, quantum)) * MAX(1 - fabs(rate), 0);
    return MAX(DEVIATION_PER_MEDIAN * median(scratch, steps->count),
               sqrt(quantum * (by_chance + quantum)));
}

/* Leaves the differences that stand out, and 0 elsewhere. Neighbours that differ the same way are
 * judged together, so that a stall is found wherever the steps' borders fall. */
static void keep_excess_time(const Steps *steps, double *excess, int64_t period)
{
    double noise = subtract_usual(steps, excess, (double)period);
    for (size_t index = 0; index < steps->count; index++)
        if (fabs(excess[index]) <
            MAX(EDGE_DEVIATIONS * noise, NOTABLE_PART_OF_STEP / 2 * (double)steps->length))
            excess[index] = 0;
    for (size_t first = 0, limit; first < steps->count; first = limit) {
        double sum = fabs(excess[first]);
        for (limit = first + 1; limit < steps->count && excess[limit] * excess[first] > 0; limit++)
            sum += fabs(excess[limit]);
        bool is_phase = limit - first > MAX(steps->count / PHASE_SHARE, 2);
        if (is_phase || sum < DEVIATIONS * noise * sqrt((double)(limit - first)) ||
            sum < NOTABLE_PART_OF_STEP * (double)steps->length)
            memset(excess + first, 0, (limit - first) * sizeof *excess);
    }
}

/* A recursive function's callees may have fewer callers than it does, but seldom. */
static int outermost_first(const void *left, const void *right)
{
    const struct step_series *a = *(void *const *)left, *b = *(void *const *)right;
    return (a->depth > b->depth) - (a->depth < b->depth);
}

struct outlier *find_time_outliers(const Steps *steps, int64_t period)
{
    struct outlier *outliers = g_new0(struct outlier, steps->count);
    if (steps->count < FEWEST_STEPS)
        return outliers;
    g_autofree double *excess = g_new(double, steps->count);
    g_autofree double *highest = g_new0(double, steps->count);
    g_ptr_array_sort(steps->cumulative, outermost_first);
    for (size_t place = 0; place < steps->cumulative->len; place++) {
        const struct step_series *series = steps->cumulative->pdata[place];
        for (size_t index = 0; index < steps->count; index++)
            excess[index] = series->amounts[index];
        keep_excess_time(steps, excess, period);
        for (size_t index = 0; index < steps->count; index++) {
            highest[index] = MAX(highest[index], excess[index]);
            if (excess[index] <= 0 || excess[index] < CALLEE_SHARE * highest[index])
                continue;
            if (!named_frame_is_system(series->frame)) {
                outliers[index].own_frame = series->frame;
                outliers[index].own_excess = excess[index];
            }
            outliers[index].excess = excess[index];
            outliers[index].frame = series->frame;
        }
    }

    /* In a CPU profile, a stall that is spent blocked shows only as a drop. */
    for (size_t index = 0; index < steps->count; index++)
        excess[index] = steps->each[index].total - steps->each[index].by_state[STATE_WAITING];
    keep_excess_time(steps, excess, period);
    for (size_t index = 1; index + 1 < steps->count; index++)
        if (!outliers[index].frame)
            outliers[index].excess = excess[index];
    return outliers;
}

struct outlier *find_memory_outliers(const Steps *steps, double peak)
{
    struct outlier *outliers = g_new0(struct outlier, steps->count);
    g_autofree double *excess = g_new(double, steps->count);
    for (size_t index = 0; index < steps->count; index++)
        excess[index] = steps->each[index].total;
    double least = MAX(DEVIATIONS * subtract_usual(steps, excess, 0), NOTABLE_PART_OF_PEAK * peak);
    for (size_t index = 0; steps->count >= FEWEST_STEPS && index < steps->count; index++)
        outliers[index].excess = fabs(excess[index]) < least ? 0 : excess[index];
    return outliers;
}
