/* Prints the nanoseconds of a malloc and free: before any heap profile, during one that takes no
 * sample, and after it; then the extra nanoseconds when each is sampled. */
#include <nprof.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

__attribute__((noinline)) static double best_time(int pairs)
{
    static void *volatile blocks[64];
    double best = 1e9;
    for (int round = 0; round < 200; round++) {
        double start = now();
        for (int i = 0; i < pairs; i++) {
            free(blocks[i % 64]);
            blocks[i % 64] = malloc(16 + i % 64);
        }
        double time = (now() - start) / pairs;
        best = time < best ? time : best;
    }
    return best;
}

static double profiled_time(uint64_t sample_bytes, int pairs)
{
    struct nprof_heap_options options = NPROF_HEAP_OPTIONS_INIT;
    options.sample_bytes = sample_bytes;
    if (nprof_heap_start(&options, NULL, NULL) != 0)
        exit(1);
    double time = best_time(pairs);
    nprof_heap_stop(NPROF_HEAP_MAIN, NULL);
    return time;
}

int main(void)
{
    double before = best_time(50000), during = profiled_time(1 << 30, 50000);
    double after = best_time(50000);
    printf("%f %f %f %f\n", before, during, after, profiled_time(1, 500) - before);
}
