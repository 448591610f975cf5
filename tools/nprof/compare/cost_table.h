/* Each function's cost in each run, callees included, over the stacks that no cause has claimed. */
#pragma once

#include "compare/drift.h"

typedef struct cost_table {
    const Runs *runs;
    struct cost *costs; /* a row of runs for each function */
    struct estimate total;
    struct drift drift;
    double *shares;         /* by function, of both sides' totals, before any claim */
    double risk_weights;    /* their sum */
    uint32_t *stack_causes; /* by stack: its cause, or ROOT */
    /* Function F is on the stacks whose indices are in stack_lists[list_starts[F]] up to, but
     * without, stack_lists[list_starts[F + 1]]. */
    size_t *list_starts;
    uint32_t *stack_lists;
} CostTable;

CostTable *cost_table_new(const Runs *runs);
void cost_table_free(CostTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CostTable, cost_table_free)

#define FOR_EACH_STACK_OF(table, function, index)                                                  \
    for (const uint32_t *(index) = &(table)->stack_lists[(table)->list_starts[function]];          \
         (index) < &(table)->stack_lists[(table)->list_starts[(function) + 1]]; (index)++)

static inline const struct cost *costs_of(const CostTable *table, uint32_t function)
{
    return &table->costs[(size_t)function * table->runs->sides->len];
}

/* What a stack adds to its side's mean, less the drift. */
double cost_table_stack_mean(const CostTable *table, const struct run_stack *stack);

/* With the function's part of the comparison's risk. */
struct estimate cost_table_estimate(const CostTable *table, uint32_t function);

/* Takes the function's stacks out of every row. */
void cost_table_claim(CostTable *table, uint32_t function);
