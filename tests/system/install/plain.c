/* Uses a tenth of a second of CPU time in each of two threads, and keeps some memory. */
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

/* The library has functions of these names too, which must not clash when it is linked in. */
volatile long unwind, capture, message;
void *volatile kept;

static inline __attribute__((always_inline)) void spin(volatile long *counter)
{
    struct timespec start, now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    do {
        for (int i = 0; i < 100000; i++)
            ++*counter;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    } while ((now.tv_sec - start.tv_sec) * 1000000000 + now.tv_nsec - start.tv_nsec < 100000000);
}

__attribute__((noinline)) void *on_second_thread(void *argument)
{
    spin(&unwind);
    return argument;
}

__attribute__((noinline)) void on_main_thread(void)
{
    kept = malloc(64 << 20);
    spin(&capture);
}

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, on_second_thread, NULL);
    on_main_thread();
    return pthread_join(thread, NULL);
}
