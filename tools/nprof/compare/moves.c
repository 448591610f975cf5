#include "compare/moves.h"

#include <math.h>

/* A cost is on one side only if the other has less than this share of it. */
#define TRACE 0.05

/* Another callee takes part in a move only if it changed by this share. */
#define LEAST_CHANGE 0.3

/* What the moves must add up to, as a share of the change. */
#define LEAST_MOVED 0.5

static bool is_one_sided(double base, double new)
{
    return MIN(base, new) < TRACE * MAX(base, new);
}

static bool is_on_both_sides(const CostTable *table, uint32_t function)
{
    struct cost means[SIDE_COUNT];
    mean_costs(table->runs, costs_of(table, function), NULL, means);
    return function == ROOT || !is_one_sided(means[SIDE_BASE].amount, means[SIDE_NEW].amount);
}

static void add_to(GHashTable *sums, uint32_t function, const CostTable *table,
                   const struct run_stack *stack)
{
    double *means = g_hash_table_lookup(sums, GUINT_TO_POINTER(function));
    if (!means)
        g_hash_table_insert(sums, GUINT_TO_POINTER(function), means = g_new0(double, SIDE_COUNT));
    means[run_side(table->runs, stack->run)] += cost_table_stack_mean(table, stack);
}

/* The stack's depth if the function is not on it. */
static size_t position_of(const Runs *runs, const struct run_stack *stack, uint32_t function)
{
    size_t frame = 0;
    while (frame < stack->depth && stack_functions(runs, stack)[frame] != function)
        frame++;
    return frame;
}

/* How far the rest of `caller` changed against the sign of `change`. */
static double opposite_change(const CostTable *table, uint32_t caller, uint32_t function,
                              double change)
{
    const Runs *runs = table->runs;
    g_autoptr(GHashTable) by_callee = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    FOR_EACH_STACK_OF (table, caller, index) {
        const struct run_stack *stack = runs_stack(runs, *index);
        if (position_of(runs, stack, function) < stack->depth)
            continue;
        size_t next = MIN(position_of(runs, stack, caller) + 1, stack->depth - 1);
        add_to(by_callee, stack_functions(runs, stack)[next], table, stack);
    }
    double sum = 0;
    GHashTableIter each;
    void *callee, *value;
    for (g_hash_table_iter_init(&each, by_callee);
         g_hash_table_iter_next(&each, &callee, &value);) {
        const double *means = value;
        double opposite = (means[SIDE_BASE] - means[SIDE_NEW]) * copysign(1, change);
        bool is_own_cost = GPOINTER_TO_UINT(callee) == caller;
        if (opposite > (is_own_cost ? 0 : LEAST_CHANGE * MAX(means[SIDE_BASE], means[SIDE_NEW])))
            sum += opposite;
    }
    return sum;
}

bool has_only_moved(const CostTable *table, uint32_t function, double change)
{
    g_autoptr(GHashTable) by_caller = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    FOR_EACH_STACK_OF (table, function, index) {
        if (table->stack_causes[*index] != ROOT)
            continue;
        const struct run_stack *stack = runs_stack(table->runs, *index);
        const uint32_t *caller =
            stack_functions(table->runs, stack) + position_of(table->runs, stack, function) - 1;
        while (!is_on_both_sides(table, *caller))
            caller--;
        add_to(by_caller, *caller, table, stack);
    }
    double moved = 0;
    GHashTableIter each;
    void *caller, *value;
    for (g_hash_table_iter_init(&each, by_caller);
         g_hash_table_iter_next(&each, &caller, &value);) {
        const double *means = value;
        double part = (means[SIDE_NEW] - means[SIDE_BASE]) * copysign(1, change);
        if (part > 0 && is_one_sided(means[SIDE_BASE], means[SIDE_NEW]))
            moved += MIN(part, opposite_change(table, GPOINTER_TO_UINT(caller), function, change));
    }
    return moved >= LEAST_MOVED * fabs(change);
}
