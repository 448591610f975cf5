/* Prints the sampler's integer arithmetic, for comparing with the formulas. */
#include "heap/chance.h"

#include <inttypes.h>
#include <stdio.h>

int main(void)
{
    for (uint64_t mean = 2; mean <= MOST_SAMPLE_BYTES; mean = mean * 2 + (mean == 2) * 12)
        for (uint64_t size = 1; size < 100 * mean; size += 1 + size / 2) {
            uint64_t chance = chance_of_sample(size, mean);
            printf("weight %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", mean, size,
                   chance_weigh(size, chance).objects);
        }
    uint64_t random = 1;
    for (int i = 0; i < 50000; i++)
        printf("interval %" PRIu64 "\n", chance_draw_interval(&random, 1 << 19));
}
