/* A service whose stacks, threads and labels never repeat. Late in its life it has a peak, a leak
 * and a busy function, all at new stacks.
 *
 *     endless REQUESTS [PLUGIN]
 *
 * It serves that many requests four times over. Each time it dumps its heap, and prints the
 * anonymous memory that it has resident, in kB. */
#include <assert.h>
#include <dlfcn.h>
#include <gperftools/heap-profiler.h>
#include <nprof.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>

#define MB ((size_t)1 << 20)
#define FUNCTION __attribute__((noinline)) void *

enum {
    DEPTH = 24,
    REQUESTS_PER_THREAD = 20
};

static unsigned requests;

FUNCTION take(size_t size)
{
    return malloc(size);
}

FUNCTION descend(unsigned path, int depth, size_t size);

FUNCTION left(unsigned path, int depth, size_t size)
{
    return descend(path, depth, size);
}

FUNCTION right(unsigned path, int depth, size_t size)
{
    return descend(path, depth, size);
}

FUNCTION descend(unsigned path, int depth, size_t size)
{
    return !depth ? take(size) : (path % 2 ? left : right)(path / 2, depth - 1, size);
}

FUNCTION serve(void *unused)
{
    for (int i = 0; i < REQUESTS_PER_THREAD; i++) {
        char id[16];
        snprintf(id, sizeof id, "%u", ++requests);
        nprof_label_set("request", id);
        free(descend(requests, DEPTH, MB));
    }
    return unused;
}

FUNCTION spike(void)
{
    return descend(0, DEPTH, 7 * MB);
}

FUNCTION leak(void)
{
    return descend(0, DEPTH, 3 * MB);
}

FUNCTION busy(void)
{
    return descend(0, DEPTH, MB);
}

FUNCTION misbehave(void *plugin)
{
    /* Both texts fill whole words. */
    prctl(PR_SET_NAME, "latecome");
    nprof_label_set("request", "the last");
    for (int i = 0; i < 1000; i++)
        free(busy());
    if (plugin)
        ((void (*)(size_t))dlsym(dlopen(plugin, RTLD_NOW), "plugin_work"))(5000);
    void *leaked = leak();
    free(spike());
    return leaked;
}

static void in_thread(void *(*routine)(void *), void *argument)
{
    pthread_t thread;
    assert(pthread_create(&thread, NULL, routine, argument) == 0);
    pthread_join(thread, NULL);
}

static void print_resident(void)
{
    FILE *status = fopen("/proc/self/status", "r");
    char line[256], size[32];
    while (fgets(line, sizeof line, status))
        if (sscanf(line, "RssAnon: %31s", size) == 1)
            puts(size);
    fclose(status);
}

int main(int count, char **arguments)
{
    assert(count >= 2);
    for (int round = 1; round <= 4; round++) {
        if (round == 3)
            in_thread(misbehave, arguments[2]);
        while (requests < round * strtoul(arguments[1], NULL, 10))
            in_thread(serve, NULL);
        if (IsHeapProfilerRunning())
            HeapProfilerDump("round");
        print_resident();
    }
}
