/* The runs of both sides of a comparison, reduced to stacks of function names. */
#pragma once

#include "profile/profile.h"
#include "transform/aggregate.h"

enum side {
    SIDE_BASE,
    SIDE_NEW,
    SIDE_COUNT
};

enum {
    MAX_RUNS = 1000, /* a side */
    ROOT = 0         /* the function that begins every stack; its cost is the total */
};

struct cost {
    double amount;
    double variance; /* from sampling alone */
};

struct run_stack {
    uint32_t run;
    uint32_t depth;
    size_t start; /* in `frames` */
    struct cost cost;
};

typedef struct runs {
    char *type, *unit; /* of the first run, into which the others are converted */
    GPtrArray *names;  /* by function */
    GArray *is_system; /* bool, by function; see transform/own_code.h */
    GArray *sides;     /* enum side, by run */
    size_t counts[SIDE_COUNT];
    GArray *stacks; /* struct run_stack */
    GArray *frames; /* uint32_t: each stack's functions, the outermost first, and each only once */
    GHashTable *functions_by_name;
} Runs;

Runs *runs_new(void);
void runs_free(Runs *runs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Runs, runs_free)

/* Reduces `profile` as aggregate_profile does, and keeps nothing of it. Fails if it measures
 * something else than the runs before it. The caller keeps a side within MAX_RUNS. */
bool runs_add(Runs *runs, enum side side, Profile *profile, size_t sample_index,
              enum granularity granularity, bool no_inlines, GError **error);

static inline enum side run_side(const Runs *runs, size_t run)
{
    return g_array_index(runs->sides, enum side, run);
}

static inline const struct run_stack *runs_stack(const Runs *runs, size_t index)
{
    return &g_array_index(runs->stacks, struct run_stack, index);
}

static inline const uint32_t *stack_functions(const Runs *runs, const struct run_stack *stack)
{
    return &g_array_index(runs->frames, uint32_t, stack->start);
}

/* What a stack adds to its side's mean. */
static inline double stack_mean(const Runs *runs, const struct run_stack *stack)
{
    return stack->cost.amount / (double)runs->counts[run_side(runs, stack->run)];
}

static inline void cost_add(struct cost *sum, struct cost cost, double sign)
{
    sum->amount += sign * cost.amount;
    sum->variance += sign * cost.variance;
}
