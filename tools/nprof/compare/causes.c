#include "compare/causes.h"

#include "compare/moves.h"

#include <math.h>

/* A callee explains a change if it holds this much of it. */
#define MOST_OF_IT 0.75

/* A part of a function changed like another if its rate is at least this share of the other's. */
#define LIKE_RATE 0.5

/* A part with less than this share of a function tells nothing about it. */
#define TELLING_SHARE 0.2

struct means {
    double base, new;
};

static void add_stack(struct means *means, const CostTable *table, const struct run_stack *stack)
{
    bool is_new = run_side(table->runs, stack->run) == SIDE_NEW;
    *(is_new ? &means->new : &means->base) += cost_table_stack_mean(table, stack);
}

static double size_of(struct means means)
{
    return means.base + means.new;
}

static double change_of(struct means means)
{
    return means.new - means.base;
}

/* Whether `part` is large enough to tell, and did not change as `changed` did. */
static bool differs(struct means part, struct means changed)
{
    return size_of(part) > TELLING_SHARE * size_of(changed) &&
           change_of(part) / size_of(part) / (change_of(changed) / size_of(changed)) < LIKE_RATE;
}

static struct means unclaimed_means(const CostTable *table, uint32_t function)
{
    struct cost means[SIDE_COUNT];
    mean_costs(table->runs, costs_of(table, function), NULL, means);
    return (struct means){means[SIDE_BASE].amount, means[SIDE_NEW].amount / table->drift.ratio};
}

static bool is_system(const CostTable *table, uint32_t function)
{
    return g_array_index(table->runs->is_system, bool, function);
}

/* The deepest callee, direct or not, that holds most of the function's change and changed alike
 * under its other callers; or the function itself. A function of the system's that has no other
 * callers is less likely to have changed than the way in which the user's code calls it. */
static uint32_t follow_change(const CostTable *table, const struct finding *findings,
                              uint32_t function)
{
    const Runs *runs = table->runs;
    g_autofree struct means *below = g_new0(struct means, runs->names->len);
    g_autofree double *depths = g_new0(double, runs->names->len);
    FOR_EACH_STACK_OF (table, function, index) {
        const struct run_stack *stack = runs_stack(runs, *index);
        const uint32_t *functions = stack_functions(runs, stack);
        for (size_t frame = stack->depth - 1;
             table->stack_causes[*index] == ROOT && functions[frame] != function; frame--) {
            add_stack(&below[functions[frame]], table, stack);
            depths[functions[frame]] += (double)frame * cost_table_stack_mean(table, stack);
        }
    }
    double change = change_of(unclaimed_means(table, function)), best_depth = 0;
    uint32_t best = function;
    for (uint32_t callee = ROOT + 1; callee < runs->names->len; callee++) {
        if (findings[callee].verdict != findings[function].verdict ||
            !(change_of(below[callee]) / change >= MOST_OF_IT))
            continue;
        struct means all = unclaimed_means(table, callee);
        struct means elsewhere = {all.base - below[callee].base, all.new - below[callee].new};
        double depth = depths[callee] / size_of(below[callee]);
        bool is_suspect = !is_system(table, callee) || is_system(table, function) ||
                          size_of(elsewhere) > TELLING_SHARE * size_of(below[callee]);
        if (depth > best_depth && is_suspect && !differs(elsewhere, below[callee])) {
            best = callee;
            best_depth = depth;
        }
    }
    return best;
}

/* The cause whose stacks hold the most of the function's change, or ROOT. `claimed` gets the means
 * of all its stacks that causes of its own direction have. */
static uint32_t leading_claimant(const CostTable *table, const struct finding *findings,
                                 uint32_t function, struct means *claimed)
{
    g_autoptr(GHashTable) by_cause = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    *claimed = (struct means){0};
    FOR_EACH_STACK_OF (table, function, index) {
        uint32_t cause = table->stack_causes[*index];
        if (cause == ROOT || (findings[cause].change > 0) != (findings[function].change > 0))
            continue;
        struct means *means = g_hash_table_lookup(by_cause, GUINT_TO_POINTER(cause));
        if (!means)
            g_hash_table_insert(by_cause, GUINT_TO_POINTER(cause), means = g_new0(struct means, 1));
        add_stack(means, table, runs_stack(table->runs, *index));
        add_stack(claimed, table, runs_stack(table->runs, *index));
    }
    uint32_t leader = ROOT;
    double most = 0;
    GHashTableIter each;
    void *cause, *means;
    for (g_hash_table_iter_init(&each, by_cause); g_hash_table_iter_next(&each, &cause, &means);) {
        double change = change_of(*(struct means *)means) * copysign(1, findings[function].change);
        if (change > most) {
            most = change;
            leader = GPOINTER_TO_UINT(cause);
        }
    }
    return leader;
}

/* Whether `caller` is the last of the user's functions on most of the way to `callee`. */
static bool is_only_own_caller(const CostTable *table, uint32_t caller, uint32_t callee)
{
    double sums[2] = {0};
    FOR_EACH_STACK_OF (table, callee, index) {
        const struct run_stack *stack = runs_stack(table->runs, *index);
        uint32_t last = ROOT;
        for (const uint32_t *each = stack_functions(table->runs, stack); *each != callee; each++)
            last = is_system(table, *each) ? last : *each;
        sums[last == caller] += stack_mean(table->runs, stack);
    }
    return sums[true] >= MOST_OF_IT * (sums[true] + sums[false]);
}

/* Makes the function the cause in place of those that lie within it, if `leader` is one of them. */
static bool take_over(CostTable *table, struct finding *findings, uint32_t function,
                      uint32_t leader)
{
    g_autofree double *inside = g_new0(double, table->runs->names->len);
    FOR_EACH_STACK_OF (table, function, index)
        inside[table->stack_causes[*index]] +=
            stack_mean(table->runs, runs_stack(table->runs, *index));
    if (inside[leader] < MOST_OF_IT * (findings[leader].before + findings[leader].after))
        return false;
    for (uint32_t cause = ROOT + 1; cause < table->runs->names->len; cause++)
        if (findings[cause].verdict == findings[function].verdict &&
            inside[cause] >= MOST_OF_IT * (findings[cause].before + findings[cause].after))
            findings[cause].verdict = VERDICT_INDIRECT;
    FOR_EACH_STACK_OF (table, function, index)
        if (findings[table->stack_causes[*index]].verdict == VERDICT_INDIRECT)
            table->stack_causes[*index] = function;
    cost_table_claim(table, function);
    return true;
}

/* Call it for the smaller functions first. `is_cause` is by function. */
static void judge(CostTable *table, struct finding *findings, bool *is_cause, uint32_t function)
{
    struct means claimed, rest = unclaimed_means(table, function);
    uint32_t leader = leading_claimant(table, findings, function, &claimed);
    if (leader != ROOT && table->shares[function] < MOST_OF_IT) {
        /* As when it is called more often. */
        bool has_changed_alike =
            size_of(rest) > TELLING_SHARE * (size_of(rest) + size_of(claimed)) &&
            !differs(rest, claimed) && follow_change(table, findings, function) == function;
        bool asks_more_of_system = is_system(table, leader) &&
                                   is_only_own_caller(table, function, leader) &&
                                   fabs(change_of(claimed)) > fabs(change_of(rest));
        if ((has_changed_alike || asks_more_of_system) &&
            take_over(table, findings, function, leader)) {
            is_cause[function] = true;
            return;
        }
    }
    for (;;) {
        struct estimate left = cost_table_estimate(table, function);
        bool is_worse = findings[function].verdict == VERDICT_WORSE;
        if (!(is_worse ? left.low > 0 : left.high < 0)) {
            findings[function].verdict = VERDICT_INDIRECT;
            return;
        }
        uint32_t cause = follow_change(table, findings, function);
        cost_table_claim(table, cause);
        is_cause[cause] = true;
        if (cause == function)
            return;
    }
}

static int compare_shares(const void *left, const void *right, void *shares)
{
    double a = ((double *)shares)[*(const uint32_t *)left];
    double b = ((double *)shares)[*(const uint32_t *)right];
    return (a > b) - (a < b);
}

void find_causes(CostTable *table, struct finding *findings)
{
    g_autoptr(GArray) changed = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t function = ROOT + 1; function < table->runs->names->len; function++) {
        if (!finding_is_change(&findings[function]))
            continue;
        if (has_only_moved(table, function, change_of(unclaimed_means(table, function))))
            findings[function].verdict = VERDICT_MOVED;
        else
            g_array_append_val(changed, function);
    }
    g_array_sort_with_data(changed, compare_shares, table->shares);
    const uint32_t *first = (uint32_t *)changed->data, *limit = first + changed->len;

    g_autofree bool *is_cause = g_new0(bool, table->runs->names->len);
    for (const uint32_t *function = first; function < limit; function++)
        if (!is_cause[*function])
            judge(table, findings, is_cause, *function);
    for (const uint32_t *function = first; function < limit; function++) {
        struct finding *finding = &findings[*function];
        if (finding->verdict != VERDICT_INDIRECT)
            continue;
        uint32_t cause = leading_claimant(table, findings, *function, &(struct means){0});
        if (cause == ROOT)
            finding->verdict = finding->change > 0 ? VERDICT_WORSE : VERDICT_BETTER;
        else
            finding->cause = findings[cause].name;
    }
}
