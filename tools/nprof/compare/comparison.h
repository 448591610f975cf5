/* Judges the total and each function of two sets of runs. doc/guides/regressions.md has the method.
 */
#pragma once

#include "compare/estimate.h"

/* The chance that the total's interval misses the truth; and, apart, that any function's does. */
#define COMPARISON_RISK 0.01

/* An interval around 0 means "no change" only if it reaches no further than this either way. */
#define TOTAL_RESOLUTION 0.10
#define FUNCTION_RESOLUTION 0.20

enum verdict {
    VERDICT_NO_CHANGE,
    VERDICT_TOO_FEW_SAMPLES,
    VERDICT_WORSE,
    VERDICT_BETTER,
    VERDICT_MOVED,    /* its cost went to, or came from, another function under the same caller */
    VERDICT_INDIRECT, /* it changed only because `cause` did */
};

/* Costs include those of callees. */
struct finding {
    const char *name;
    double before, after;     /* the means of a run, as measured */
    double change, low, high; /* as shares of the base, less the drift; any may be infinite */
    enum verdict verdict;
    const char *cause;
    double more_samples, more_runs; /* for each side, with VERDICT_TOO_FEW_SAMPLES */
};

typedef struct run_comparison {
    const Runs *runs;
    struct finding total;
    GArray *functions; /* struct finding: the causes first, then by cost */
    double drift;      /* see struct drift */
} RunComparison;

/* Each side needs a run. The result borrows the runs' names. */
RunComparison *run_comparison_new(const Runs *runs, double total_resolution);
void run_comparison_free(RunComparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunComparison, run_comparison_free)

static inline bool knows_run_noise(const Runs *runs)
{
    return runs->sides->len > SIDE_COUNT;
}

static inline bool finding_is_change(const struct finding *finding)
{
    return finding->verdict == VERDICT_WORSE || finding->verdict == VERDICT_BETTER;
}
