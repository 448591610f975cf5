/* shares KIND SECONDS: spends about that much CPU time in functions whose shares are hard to
 * sample, and prints what each took by its threads' own clocks. */
#include "spin.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define CYCLE 0.004

static double seconds;
static struct {
    atomic_long first, second; /* nanoseconds */
} * spent;                     /* shared with children */
static void (*work)(double), (*other_work)(double);

__attribute__((always_inline)) static inline void compute(double time)
{
    spin(time);
}

static void read_zeros(double time)
{
    static char buffer[1 << 20];
    static int file;
    if (!file)
        file = open("/dev/zero", O_RDONLY);
    for (double start = thread_seconds(); thread_seconds() - start < time;)
        if (read(file, buffer, sizeof buffer) < 0)
            abort();
}

static void touch_pages(double time)
{
    const size_t size = 1 << 18;
    for (double start = thread_seconds(); thread_seconds() - start < time;) {
        volatile char *pages =
            mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        for (size_t offset = 0; offset < size; offset += 4096)
            pages[offset] = 1;
        munmap((void *)pages, size);
    }
}

/* Works until `time` into a cycle that is a whole number of periods and of the usual ticks. Those
 * come just after its start, and so always in the first function. */
static void until_phase(double time)
{
    const double lead = 0.00015;
    double end = (long)((seconds_on(CLOCK_MONOTONIC) + lead) / CYCLE) * CYCLE - lead + time;
    while (seconds_on(CLOCK_MONOTONIC) < end)
        for (int i = 0; i < 1000; i++)
            __asm__ volatile("");
}

FRAME static void first(double time)
{
    double start = thread_seconds();
    work(time);
    spent->first += (long)((thread_seconds() - start) * 1e9);
}

FRAME static void second(double time)
{
    double start = thread_seconds();
    other_work(time);
    spent->second += (long)((thread_seconds() - start) * 1e9);
}

static void *first_thread(void *time)
{
    first(*(double *)time);
    return NULL;
}

static void *second_thread(void *time)
{
    second(*(double *)time);
    return NULL;
}

static void in_threads(double first_share, double second_share)
{
    pthread_t one, other;
    pthread_create(&one, NULL, first_thread, &first_share);
    pthread_create(&other, NULL, second_thread, &second_share);
    pthread_join(one, NULL);
    pthread_join(other, NULL);
}

static void in_turn(double first_share, double second_share)
{
    first(first_share);
    second(second_share);
}

static void *serve(void *time)
{
    in_turn(*(double *)time, *(double *)time);
    return NULL;
}

static void await_request(void)
{
    static unsigned seed;
    usleep(rand_r(&seed) % 1500);
}

static void serve_in_thread(double time)
{
    pthread_t thread;
    pthread_create(&thread, NULL, serve, &time);
    pthread_join(thread, NULL);
}

static void serve_in_process(double time)
{
    if (fork() == 0) {
        serve(&time);
        _exit(0);
    }
    wait(NULL);
}

static double children_seconds(void)
{
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    return usage.ru_utime.tv_sec + usage.ru_stime.tv_sec +
           (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

int main(int count, char **arguments)
{
    if (count != 3)
        return 2;
    const char *kind = arguments[1];
    seconds = strtod(arguments[2], NULL);
    spent = mmap(NULL, sizeof *spent, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    work = other_work = compute;
    if (strcmp(kind, "faults") == 0)
        work = touch_pages;
    if (strcmp(kind, "kernel") == 0)
        work = read_zeros;
    if (strcmp(kind, "in-step") == 0)
        work = other_work = until_phase;
    while (spent->first + spent->second < seconds * 1e9) {
        if (strcmp(kind, "unequal") == 0)
            in_threads(seconds / 4, seconds * 3 / 4);
        else if (strcmp(kind, "short") == 0)
            in_threads(0.0005, 0.0015);
        else if (strcmp(kind, "threads") == 0)
            await_request(), serve_in_thread(0.002);
        else if (strcmp(kind, "processes") == 0)
            await_request(), serve_in_process(0.003);
        else if (strcmp(kind, "back-to-back") == 0)
            serve_in_process(0.003);
        else if (strcmp(kind, "in-step") == 0)
            in_turn(0.00125, CYCLE);
        else
            in_turn(0.0013, 0.0017);
    }
    printf("first %f\nsecond %f\nall %f\n", spent->first / 1e9, spent->second / 1e9,
           seconds_on(CLOCK_PROCESS_CPUTIME_ID) + children_seconds());
}
