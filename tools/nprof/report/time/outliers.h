/* Finds the steps that stand out from the rest of a run. */
#pragma once

#include "report/time/steps.h"

struct outlier {
    /* How much more than usual `frame` has, with its callees; or if that is NULL, how the total
     * differs from the usual one. 0 for a step that does not stand out. */
    double excess;
    const struct named_frame *frame;
    /* The same among the user's functions, which says more if `frame` is the system's. */
    double own_excess;
    const struct named_frame *own_frame;
};

/* One for each step. `period` is the time that one sample stands for. The caller frees it. */
struct outlier *find_time_outliers(const Steps *steps, int64_t period);

/* For changes in memory; `peak` is the most that was in use. */
struct outlier *find_memory_outliers(const Steps *steps, double peak);
