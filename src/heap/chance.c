#include "heap/chance.h"

#include "base/hash.h"

enum {
    POINT = 62, /* the binary point of a chance */
    LOGARITHM_POINT = 24,
    CERTAIN_MEANS = 32,  /* a block of so many means is missed once in 10^14 times */
    SERIES_PRECISION = 8 /* three terms are enough below 2^-8 */
};
#define LOG_OF_TWO UINT64_C(0x2c5c85fdf473de6b)

static uint64_t times(uint64_t left, uint64_t right)
{
    return (__uint128_t)left * right >> POINT;
}

uint64_t chance_draw_interval(uint64_t *random, uint64_t mean)
{
    uint64_t uniform = random_below(random, CHANCE_CERTAIN) + 1;
    int halvings = __builtin_clzll(uniform) - 1;
    uint64_t rest = uniform << halvings, logarithm = (uint64_t)halvings << LOGARITHM_POINT;
    /* `rest` is in [1, 2). Each squaring brings up one more bit of its binary logarithm. */
    for (int bit = LOGARITHM_POINT - 1; bit >= 0; bit--) {
        rest = times(rest, rest);
        uint64_t carry = rest >> (POINT + 1);
        rest >>= carry;
        logarithm -= carry << bit;
    }
    return times(logarithm * mean, LOG_OF_TWO) >> LOGARITHM_POINT;
}

uint64_t chance_of_sample(uint64_t size, uint64_t mean)
{
    if (mean == 1 || size >= CERTAIN_MEANS * mean)
        return CHANCE_CERTAIN;
    /* Finds the chance for a small part of the block, and then doubles the part. */
    int doublings = 0;
    while (size << SERIES_PRECISION > mean << doublings)
        doublings++;
    uint64_t part = ((__uint128_t)size << (POINT - doublings)) / mean;
    uint64_t square = times(part, part), chance = part - square / 2 + times(square, part) / 6;
    while (doublings--)
        chance = times(chance, 2 * CHANCE_CERTAIN - chance);
    return chance;
}

struct heap_amount chance_weigh(uint64_t size, uint64_t chance)
{
    if (!chance)
        return (struct heap_amount){0};
    return (struct heap_amount){
        .bytes = (((__uint128_t)size << POINT) + chance / 2) / chance,
        .objects = (((__uint128_t)WHOLE_OBJECT << POINT) + chance / 2) / chance,
    };
}
