/* The arithmetic of sampling by bytes. Samples fall on the stream of allocated bytes as a Poisson
 * process, so a block of S bytes gets one with a chance of 1 - exp(-S / mean), and then stands for
 * 1 / chance blocks. It is all in integers: the host's floating-point flags stay as they are, and
 * what a sample adds can be taken back exactly. Signal-safe. */
#pragma once

#include <stdint.h>

#define CHANCE_CERTAIN (UINT64_C(1) << 62)
#define MOST_SAMPLE_BYTES (UINT64_C(1) << 30)

/* Objects are counted in fractions, or rounding would bias the count of large ones. */
enum {
    WHOLE_OBJECT = 1024
};

struct heap_amount {
    uint64_t bytes, objects;
};

/* How many bytes pass before the next sample: under 45 times the mean. */
uint64_t chance_draw_interval(uint64_t *random, uint64_t mean);

/* In parts of CHANCE_CERTAIN. A mean of 1 makes every block certain, even an empty one. */
uint64_t chance_of_sample(uint64_t size, uint64_t mean);

/* What a sampled block stands for; nothing, if its chance is 0. */
struct heap_amount chance_weigh(uint64_t size, uint64_t chance);
