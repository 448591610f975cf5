#include "sample/pools.h"

#include "sample/sampler.h"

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

int64_t pools_take_share(struct pools *pools, const struct thread *thread)
{
    /* Samples hit short threads at random intervals; taking half evens out the weights. */
    struct pool *pool = pool_of(pools, thread);
    int64_t share = pool->credit / 2;
    pool->credit -= share;
    return share;
}

static int64_t drain(const struct pools *pools, struct pool *pool, int64_t carry)
{
    return sampler_record_unowned(pools->state, pool->routine,
                                  carry + atomic_exchange(&pool->credit, 0));
}

void pools_add(struct pools *pools, const struct thread *thread, int64_t time, int64_t limit)
{
    struct pool *pool = pool_of(pools, thread);
    if (atomic_fetch_add(&pool->credit, time) + time > limit)
        pool->credit += drain(pools, pool, 0);
}

int64_t pools_drain(struct pools *pools, int64_t carry)
{
    for (struct pool *pool = pools->each; pool < pools->each + POOL_COUNT; pool++)
        if (pool->credit)
            carry = drain(pools, pool, carry);
    return carry;
}
