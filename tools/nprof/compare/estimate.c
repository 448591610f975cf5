#include "compare/estimate.h"

#include "compare/distributions.h"

#include <math.h>

/* A cost whose runs differ more than the usual ones would this rarely is judged by its own alone.
 */
#define RARELY 0.02

/* Student's distribution is then the normal one, to three digits. */
#define MANY_DEGREES 1e4

/* Less than this share of a cost is an error of rounding. */
#define ROUNDING 1e-9

/* Code that waits for memory feels a busy machine more than code that computes. Before its own runs
 * are seen, a cost is taken to go with the scale to the power of 1, give or take this. */
#define SENSITIVITY_PRIOR_DEVIATION 0.6
#define MOST_SENSITIVITY 4

void mean_costs(const Runs *runs, const struct cost *costs, const double *scales,
                struct cost means[SIDE_COUNT])
{
    means[SIDE_BASE] = means[SIDE_NEW] = (struct cost){0};
    for (size_t run = 0; run < runs->sides->len; run++) {
        enum side side = run_side(runs, run);
        double scale = scales ? scales[run] : 1, count = (double)runs->counts[side];
        means[side].amount += MAX(costs[run].amount, 0) / scale / count;
        means[side].variance += MAX(costs[run].variance, 0) / (scale * scale) / count;
    }
}

void sum_squares(const Runs *runs, const struct cost *costs, const double *scales,
                 const struct cost means[SIDE_COUNT], double sums[SIDE_COUNT])
{
    sums[SIDE_BASE] = sums[SIDE_NEW] = 0;
    for (size_t run = 0; run < runs->sides->len; run++) {
        enum side side = run_side(runs, run);
        sums[side] += pow(costs[run].amount / (scales ? scales[run] : 1) - means[side].amount, 2);
    }
}

/* Each side's mean varies by this much from sampling alone. A side of few runs that happened to get
 * few samples would seem the more exact for it, so the sum is at least that of equal sides. */
static void find_least_variances(const Runs *runs, const struct cost means[SIDE_COUNT],
                                 double least_variances[SIDE_COUNT])
{
    double base = (double)runs->counts[SIDE_BASE], new = (double)runs->counts[SIDE_NEW];
    double own = means[SIDE_BASE].variance / base + means[SIDE_NEW].variance / new;
    double pooled = means[SIDE_BASE].variance / new + means[SIDE_NEW].variance / base;
    for (enum side side = 0; side < SIDE_COUNT; side++)
        least_variances[side] =
            means[side].variance / (double)runs->counts[side] * (pooled > own ? pooled / own : 1);
}

/* Fieller's interval: the ratios r for which new - r * base may be 0. */
static void find_ratios(struct estimate *estimate, const double squared_margins[SIDE_COUNT])
{
    double base = estimate->means[SIDE_BASE], new = estimate->means[SIDE_NEW];
    double base_squared_margin = squared_margins[SIDE_BASE],
           new_squared_margin = squared_margins[SIDE_NEW];
    double square = base * base - base_squared_margin, constant = new *new - new_squared_margin;
    double root = sqrt(MAX(base * base * new_squared_margin + base_squared_margin * constant, 0));
    estimate->low = constant > 0 ? constant / (base * new + root) - 1 : -1;
    estimate->high = square > 0 ? (base * new + root) / square - 1 : INFINITY;
    if (fabs(new - base) <= ROUNDING * base) {
        estimate->low = MIN(estimate->low, 0);
        estimate->high = MAX(estimate->high, 0);
    }
}

/* Regresses the cost on the machine's speed, within each side. Fills `scales` with what to divide
 * each run's cost by, and returns what stays unknown of the sides' scales, as a squared share. */
static double fit_scales(const Runs *runs, const struct cost *costs,
                         const struct noise_model *model, double *scales)
{
    struct cost means[SIDE_COUNT];
    mean_costs(runs, costs, NULL, means);
    double precision = pow(SENSITIVITY_PRIOR_DEVIATION, -2), weighted_sum = precision;
    for (size_t run = 0; run < runs->sides->len; run++) {
        enum side side = run_side(runs, run);
        double mean = means[side].amount;
        if (mean <= 0)
            continue;
        double variance = means[side].variance / (mean * mean) + model->usual_variance + ROUNDING;
        double slowness = log(model->scales[run]) - (side == SIDE_NEW ? model->drift : 0);
        precision += slowness * slowness / variance;
        weighted_sum += slowness * (costs[run].amount / mean - 1) / variance;
    }
    double sensitivity = CLAMP(weighted_sum / precision, 0, MOST_SENSITIVITY);
    for (size_t run = 0; run < runs->sides->len; run++)
        scales[run] = pow(model->scales[run], sensitivity);
    return model->scale_variance * (sensitivity * sensitivity + 1 / precision) +
           model->drift * model->drift / precision;
}

struct estimate estimate_change(const Runs *runs, const struct cost *costs,
                                const struct noise_model *model, double risk)
{
    struct cost means[SIDE_COUNT];
    double squares[SIDE_COUNT], least_variances[SIDE_COUNT], usual[SIDE_COUNT];
    g_autofree double *scales = model->scales ? g_new(double, runs->sides->len) : NULL;
    double scale_variance = scales ? fit_scales(runs, costs, model, scales) : 0;
    mean_costs(runs, costs, scales, means);
    sum_squares(runs, costs, scales, means, squares);
    find_least_variances(runs, means, least_variances);

    /* The runs' own variance, in units of the usual, is a chi-squared variable. */
    double chi_squared = 0, degrees = 0;
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        usual[side] = means[side].variance + model->usual_variance * pow(means[side].amount, 2);
        if (usual[side] > 0) {
            chi_squared += squares[side] / usual[side];
            degrees += (double)runs->counts[side] - 1;
        }
    }
    double weight = !degrees                                           ? MANY_DEGREES
                    : chi_squared > chi_squared_above(degrees, RARELY) ? 0
                                                                       : model->usual_weight;
    double excess = (weight + chi_squared) / (weight + degrees);

    struct estimate estimate = {.means = {means[SIDE_BASE].amount, means[SIDE_NEW].amount}};
    /* The least_variances are known, not estimated from a few runs, so they get the normal
     * distribution. */
    double student = pow(student_t_above(weight + degrees, risk / 2), 2);
    double normal = pow(student_t_above(MANY_DEGREES, risk / 2), 2), squared_margins[SIDE_COUNT];
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        squared_margins[side] = MAX(normal * least_variances[side],
                                    student * excess * usual[side] / (double)runs->counts[side]) +
                                student * scale_variance / 2 * pow(means[side].amount, 2);
        estimate.sampling_variance += least_variances[side];
    }
    estimate.margin = sqrt(squared_margins[SIDE_BASE] + squared_margins[SIDE_NEW]);
    find_ratios(&estimate, squared_margins);
    return estimate;
}
