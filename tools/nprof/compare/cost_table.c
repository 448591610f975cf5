#include "compare/cost_table.h"

#include "compare/comparison.h"

#include <math.h>

/* A function with more of the total than this would be measured against itself as the drift. */
#define MOST_SHARE_BESIDE_DRIFT 0.5

/* The risk is parted among the functions by their shares (a weighted Bonferroni correction), so
 * that a thousand tiny ones cost the large ones little. Above this share, a change is plain anyway.
 */
#define FULL_RISK_SHARE 0.1

/* The system's functions are many and seldom the cause, and the largest ones repeat the total. */
#define LESSER_RISK 0.1

static double risk_weight(const CostTable *table, uint32_t function)
{
    double share = table->shares[function];
    bool is_lesser =
        share > MOST_SHARE_BESIDE_DRIFT || g_array_index(table->runs->is_system, bool, function);
    return MIN(share, FULL_RISK_SHARE) * (is_lesser ? LESSER_RISK : 1);
}

static void count_stack(CostTable *table, const struct run_stack *stack, double sign)
{
    const uint32_t *functions = stack_functions(table->runs, stack);
    size_t width = table->runs->sides->len;
    for (size_t frame = 0; frame < stack->depth; frame++)
        cost_add(&table->costs[functions[frame] * width + stack->run], stack->cost, sign);
}

static void list_stacks(CostTable *table)
{
    const Runs *runs = table->runs;
    size_t *ends = table->list_starts = g_new0(size_t, runs->names->len + 1);
    for (size_t frame = 0; frame < runs->frames->len; frame++)
        ends[g_array_index(runs->frames, uint32_t, frame)]++;
    for (size_t function = 0; function < runs->names->len; function++)
        ends[function + 1] += ends[function];
    table->stack_lists = g_new(uint32_t, runs->frames->len + 1);
    for (size_t index = runs->stacks->len; index-- > 0;) {
        const struct run_stack *stack = runs_stack(runs, index);
        for (size_t frame = 0; frame < stack->depth; frame++)
            table->stack_lists[--ends[stack_functions(runs, stack)[frame]]] = index;
    }
}

static double pooled_cost(const CostTable *table, uint32_t function)
{
    struct cost means[SIDE_COUNT];
    mean_costs(table->runs, costs_of(table, function), NULL, means);
    return means[SIDE_BASE].amount + means[SIDE_NEW].amount;
}

static const struct noise_model AS_MEASURED = {.usual_variance =
                                                   ASSUMED_RUN_NOISE * ASSUMED_RUN_NOISE};

CostTable *cost_table_new(const Runs *runs)
{
    CostTable *table = g_new(CostTable, 1);
    *table = (CostTable){.runs = runs,
                         .costs = g_new0(struct cost, (size_t)runs->names->len * runs->sides->len),
                         .shares = g_new0(double, runs->names->len),
                         .stack_causes = g_new0(uint32_t, runs->stacks->len)};
    for (size_t index = 0; index < runs->stacks->len; index++)
        count_stack(table, runs_stack(runs, index), 1);
    list_stacks(table);
    table->total = estimate_change(runs, table->costs, &AS_MEASURED, COMPARISON_RISK);
    table->drift = find_drift(runs, table->costs, &table->total);

    double total = pooled_cost(table, ROOT);
    for (uint32_t function = ROOT + 1; total > 0 && function < runs->names->len; function++) {
        table->shares[function] = pooled_cost(table, function) / total;
        table->risk_weights += risk_weight(table, function);
    }
    return table;
}

void cost_table_free(CostTable *table)
{
    g_free(table->costs);
    g_free((double *)table->drift.model.scales);
    g_free(table->shares);
    g_free(table->stack_causes);
    g_free(table->list_starts);
    g_free(table->stack_lists);
    g_free(table);
}

double cost_table_stack_mean(const CostTable *table, const struct run_stack *stack)
{
    bool is_new = run_side(table->runs, stack->run) == SIDE_NEW;
    return stack_mean(table->runs, stack) / (is_new ? table->drift.ratio : 1);
}

struct estimate cost_table_estimate(const CostTable *table, uint32_t function)
{
    double share = table->shares[function];
    double risk = COMPARISON_RISK * risk_weight(table, function) / table->risk_weights;
    return estimate_change(table->runs, costs_of(table, function),
                           share > MOST_SHARE_BESIDE_DRIFT ? &AS_MEASURED : &table->drift.model,
                           risk);
}

void cost_table_claim(CostTable *table, uint32_t function)
{
    FOR_EACH_STACK_OF (table, function, index) {
        if (table->stack_causes[*index] == ROOT) {
            table->stack_causes[*index] = function;
            count_stack(table, runs_stack(table->runs, *index), -1);
        }
    }
}
