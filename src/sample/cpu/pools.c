#include "sample/cpu/pools.h"

#include "base/text.h"
#include "record/recording.h"
#include "sample/sampler.h"

/* The longest life is forgotten over about this many shorter ones. */
enum {
    LIVES_TO_FORGET = 256
};

void pool_note_life(struct pool_account *account, int64_t life)
{
    int64_t longest = account->longest_life - account->longest_life / LIVES_TO_FORGET;
    account->longest_life = life > longest ? life : longest;
}

/* Starts at random pass this value of chi-squared less than once in a billion times. Those that
 * keep to four or fewer places between two ticks always do. */
enum {
    STARTS_TO_JUDGE = 96,
    MOST_CHI_SQUARED = 90
};

bool pool_note_start(struct pool_account *account, int64_t now, int64_t tick)
{
    account->starts[now % tick * TICK_PARTS / tick]++;
    unsigned all = 0, squares = 0;
    for (int part = 0; part < TICK_PARTS; part++) {
        unsigned count = account->starts[part];
        all += count;
        squares += count * count;
    }
    for (int part = 0; all >= 2 * STARTS_TO_JUDGE && part < TICK_PARTS; part++)
        account->starts[part] -= account->starts[part] / 2;
    return all >= STARTS_TO_JUDGE && TICK_PARTS * squares / all - all > MOST_CHI_SQUARED;
}

/* Pools are taken in order, and the first needs no routine. */
static struct pool *next_used(struct pools *pools, struct pool *previous)
{
    if (!previous)
        return pools->each;
    return previous + 1 < pools->each + POOL_COUNT && previous[1].routine ? previous + 1 : NULL;
}

void pools_clear(struct pools *pools, enum format_state state)
{
    pools->state = state;
    for (struct pool *pool = NULL; (pool = next_used(pools, pool));) {
        pool->account = (struct pool_account){0};
        pool->sample.depth = 0;
        pool->routine = 0;
    }
}

static struct pool *pool_of(struct pools *pools, const struct thread *thread)
{
    uintptr_t routine = (uintptr_t)thread->routine;
    for (struct pool *pool = pools->each + 1; routine && pool < pools->each + POOL_COUNT; pool++) {
        uintptr_t owner = 0;
        if (atomic_compare_exchange_strong(&pool->routine, &owner, routine) || owner == routine)
            return pool;
    }
    return pools->each;
}

struct pool_account *pools_account(struct pools *pools, const struct thread *thread)
{
    return &pool_of(pools, thread)->account;
}

int64_t pools_take_share(struct pools *pools, const struct thread *thread)
{
    /* Samples hit short threads at random intervals; taking half evens out the weights. */
    struct pool *pool = pool_of(pools, thread);
    int64_t share = pool->account.unrecorded_ns / 2;
    pool->account.unrecorded_ns -= share;
    return share;
}

static int64_t drain(const struct pools *pools, struct pool *pool, int64_t carry)
{
    int64_t time = carry + atomic_exchange(&pool->account.unrecorded_ns, 0);
    if (!pool->sample.depth)
        return sampler_record_unowned(pools->state, pool->routine, time);
    int64_t count = sampler_nearest_periods(time);
    recordings_add(&pool->sample, count);
    return time - count * sampler.period;
}

static void remember(const struct pools *pools, struct pool *pool, const struct sample *sample)
{
    if (pool == pools->each || !sample->depth || sample->depth > POOL_STACK_DEPTH ||
        sample->script_depth || sample->label_count)
        return;
    pool->sample = *sample;
    pool->sample.state = pools->state;
    pool->sample.frames =
        memcpy(pool->frames, sample->frames, sample->depth * sizeof *pool->frames);
    struct text name = TEXT_IN(pool->thread_name);
    text_add(&name, sample->thread_name);
    pool->sample.thread_name = pool->thread_name;
}

bool pools_add(struct pools *pools, const struct thread *thread, const struct sample *sample,
               int64_t time, int64_t limit)
{
    struct pool *pool = pool_of(pools, thread);
    remember(pools, pool, sample);
    bool is_full = atomic_fetch_add(&pool->account.unrecorded_ns, time) + time > limit;
    if (is_full)
        pool->account.unrecorded_ns += drain(pools, pool, 0);
    return is_full;
}

int64_t pools_take_all_below(struct pools *pools, int64_t limit)
{
    int64_t time = 0;
    for (struct pool *pool = NULL; (pool = next_used(pools, pool));)
        if (pool->account.unrecorded_ns < limit)
            time += atomic_exchange(&pool->account.unrecorded_ns, 0);
    return time;
}

int64_t pools_drain(struct pools *pools, int64_t carry)
{
    for (struct pool *pool = NULL; (pool = next_used(pools, pool));)
        if (pool->account.unrecorded_ns)
            carry = drain(pools, pool, carry);
    return carry;
}
