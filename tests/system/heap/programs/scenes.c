/* Runs the scene that its argument names. Each function that a test looks for is a SITE. */
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <gperftools/heap-profiler.h>
#include <nprof.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define MB ((size_t)1 << 20)
typedef void *pointer;
#define SITE(name)                                                                                 \
    __attribute__((noinline)) pointer name(size_t size)                                            \
    {                                                                                              \
        return malloc(size);                                                                       \
    }
SITE(steady)
SITE(spike)
SITE(leak)
SITE(churn)
SITE(tiny)
SITE(mixed)
SITE(late)

static volatile size_t nothing;

static void *map(void *place, size_t size, int protection, int flags)
{
    void *start = mmap(place, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
    assert(start != MAP_FAILED);
    return start;
}

static void in_threads(void *(*routine)(void *), int count, void (*meanwhile)(void))
{
    pthread_t threads[count];
    for (long i = 0; i < count; i++)
        assert(pthread_create(&threads[i], NULL, routine, (void *)i) == 0);
    if (meanwhile)
        meanwhile();
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static void await(pid_t child)
{
    int status;
    assert(waitpid(child, &status, 0) == child && status == 0);
}

static nprof_heap_id start(struct nprof_heap_options options)
{
    nprof_heap_id id;
    options.size = sizeof options;
    assert(nprof_heap_start(&options, &id, NULL) == 0);
    return id;
}

static struct nprof_heap_statistics statistics_of(nprof_heap_id id)
{
    struct nprof_heap_statistics statistics = NPROF_HEAP_STATISTICS_INIT;
    assert(nprof_heap_get_statistics(id, &statistics, NULL) == 0);
    return statistics;
}

static void scene_peak(void)
{
    steady(10 * MB);
    void *blocks[] = {spike(20 * MB), spike(20 * MB)};
    free(blocks[0]);
    free(blocks[1]);
    late(30 * MB);
    free(churn(5 * MB));
    tiny(nothing);
}

/* 128 MB at each site. One of them mixes sizes, which a single factor would weigh wrongly. */
static void scene_sizes(void)
{
    for (int i = 0; i < 1 << 21; i++)
        tiny(64);
    for (int i = 0; i < 512; i++)
        steady(MB / 4);
    for (int i = 0; i < 64 * 1025; i++)
        mixed(i % 1025 ? 1024 : MB);
    for (int i = 0; i < 1 << 17; i++)
        free(churn(1024));
}

static void scene_leak(void)
{
    for (int round = 0; round < 2; round++) {
        static void *cache;
        free(cache);
        cache = steady(3 * MB);
        for (int i = 0; i < 1000; i++)
            leak(1000);
        HeapProfilerDump("round");
    }
}

static void scene_mappings(void)
{
    const int usable = PROT_READ | PROT_WRITE;
    char *start = map(NULL, 16 * MB, usable, 0);
    munmap(start, MB);                              /* 15 */
    munmap(start + 15 * MB, MB);                    /* 14 */
    munmap(start + 4 * MB, MB - 100);               /* 13: sizes are rounded to pages */
    munmap(start + 3 * MB, 3 * MB);                 /* 11: across the hole */
    assert(munmap(start + 8 * MB + 1, MB) != 0);    /* still 11 */
    map(start + 8 * MB, 2 * MB, usable, MAP_FIXED); /* replaced: still 11 */
    map(start + 12 * MB, MB, PROT_NONE, MAP_FIXED); /* 10 */
    map(NULL, 64 * MB, PROT_NONE, 0);               /* only a reservation */
    char *moved = mremap(map(NULL, MB, usable, 0), MB, 8 * MB, MREMAP_MAYMOVE); /* 18 */
    assert(mremap(moved, 8 * MB, 5 * MB, 0) == moved);                          /* 15 */
    assert(mremap(moved, 5 * MB, (size_t)1 << 60, MREMAP_MAYMOVE) == MAP_FAILED);
    void *file = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE, open("/proc/self/exe", O_RDONLY), 0);
    assert(mremap(file, 4096, MB, MREMAP_MAYMOVE) != MAP_FAILED); /* not anonymous */
}

static void scene_realloc(void)
{
    void *volatile block = steady(1000);
    static volatile size_t too_much = SIZE_MAX / 2;
    assert(!realloc(block, too_much) && errno == ENOMEM);
    assert(!calloc(too_much, 4) && !malloc(too_much));
    block = realloc(churn(1000), 5000);
    block = realloc(churn(1000), nothing);

    errno = EDOM;
    feclearexcept(FE_ALL_EXCEPT);
    free(tiny(10));
    assert(errno == EDOM && !fetestexcept(FE_ALL_EXCEPT));
}

/* Random calls against a model of what is in use. */
static void scene_model(void)
{
    enum {
        SLOTS = 20000,
        PAGES = 512
    };
    static void *blocks[SLOTS];
    static size_t sizes[SLOTS];
    static char is_mapped[PAGES];
    size_t page = (size_t)sysconf(_SC_PAGESIZE), in_use = 0, peak = 0;
    char *range = map(NULL, PAGES * page, PROT_NONE, 0);
    nprof_heap_id id = start((struct nprof_heap_options){.sample_bytes = 1});
    unsigned seed = 1;
    for (int step = 0; step < 100000; step++) {
        size_t slot = rand_r(&seed) % SLOTS, size = rand_r(&seed) % 3 ? rand_r(&seed) % 500 : 0;
        if (step % 50) {
            blocks[slot] = size ? realloc(blocks[slot], size) : (free(blocks[slot]), NULL);
            in_use += size - sizes[slot];
            sizes[slot] = size;
        } else {
            size_t first = slot % PAGES, count = 1 + rand_r(&seed) % (PAGES - first) % 40;
            map(range + first * page, count * page, size ? PROT_READ : PROT_NONE, MAP_FIXED);
            for (size_t i = first; i < first + count; i++) {
                in_use += (!!size - is_mapped[i]) * page;
                is_mapped[i] = !!size;
            }
        }
        peak = in_use > peak ? in_use : peak;
        assert(step % 100 || statistics_of(id).in_use_bytes == in_use);
    }
    assert(statistics_of(id).peak_bytes == peak);
}

static atomic_bool is_over;
static void *_Atomic passed[64];

static void *trade(void *number)
{
    unsigned seed = (unsigned)(long)number;
    for (int i = 0; i < 10000 || !is_over; i++) {
        void *block = churn(1 + rand_r(&seed) % 200);
        if (i % 4 == 0)
            block = realloc(block, 1 + rand_r(&seed) % 2000);
        free(atomic_exchange(&passed[rand_r(&seed) % 64], block));
    }
    return NULL;
}

static void scene_trade(void)
{
    is_over = true;
    in_threads(trade, 4, NULL);
    for (int i = 0; i < 64; i++)
        free(passed[i]);
}

static void fork_often(void)
{
    for (int i = 0; i < 20; i++) {
        pid_t child = fork();
        if (!child) {
            free(passed[i]);
            late(MB);
            _exit(0);
        }
        await(child);
    }
    is_over = true;
}

static void scene_fork(void)
{
    steady(MB);
    in_threads(trade, 3, fork_often);
}

static void restart_often(void)
{
    for (int i = 0; i < 60; i++) {
        nprof_heap_id id = start((struct nprof_heap_options){.sample_bytes = i % 2 ? 1 : 4096});
        char *text;
        assert(nprof_heap_get_dump(id, &text, NULL) == 0);
        free(text);
        assert(nprof_heap_stop(id, NULL) == 0);
    }
    is_over = true;
}

static void scene_restart(void)
{
    in_threads(trade, 2, restart_often);
}

static pthread_key_t key;

static void destroy(void *value)
{
    late(1000);
    pthread_setspecific(key, value); /* for every round there is */
}

static void *work(void *number)
{
    pthread_setname_np(pthread_self(), number ? "odd" : "even");
    nprof_label_set("route", number ? "/odd" : "/even");
    steady(number ? 3000 : 2000);
    nprof_labels_clear();
    pthread_setspecific(key, &key);
    return NULL;
}

static void scene_threads(void)
{
    pthread_key_create(&key, destroy);
    in_threads(work, 2, NULL);
}

static void scene_exec(void)
{
    steady(MB);
    execl("/nonexistent", "scenes", NULL);
    execl("/proc/self/exe", "scenes", "peak", NULL);
}

static void scene_killed(void)
{
    free(spike(90 * MB));
    for (int i = 0; i < 80; i++)
        leak(MB);
    raise(SIGKILL);
}

static void scene_grow(void)
{
    for (int i = 0; i < 50; i++) {
        leak(MB);
        free(churn(MB));
    }
}

static void scene_flood(void)
{
    for (int i = 0; i < 5000; i++)
        free(churn(256 * MB));
}

static void scene_signal(void)
{
    steady(MB);
    raise(SIGUSR2);
    late(MB);
}

static void *signal_often(void *number)
{
    for (int i = 0; !number && i < 30; i++) {
        kill(getpid(), SIGUSR2);
        usleep(1000);
    }
    is_over |= !number;
    return trade(number);
}

static void scene_signals(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR2);
    pthread_t other;
    pthread_create(&other, NULL, signal_often, (void *)1);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    signal_often(NULL);
    pthread_join(other, NULL);
}

/* Allocates far too little for a sample, until the third dump is there. */
static void scene_trickle(void)
{
    for (int i = 0; access("h.0003.heap", F_OK) != 0; i++) {
        assert(i < 30000);
        free(tiny(200));
        usleep(1000);
    }
}

static void scene_exhaust(void)
{
    long pages;
    FILE *status = fopen("/proc/self/statm", "r");
    assert(fscanf(status, "%ld", &pages) == 1);
    fclose(status);
    struct rlimit limit = {pages * sysconf(_SC_PAGESIZE) + 24 * MB, RLIM_INFINITY};
    setrlimit(RLIMIT_AS, &limit);
    size_t count = 0;
    for (size_t size = MB; size >= 1024; size /= 4)
        while (leak(size))
            count++;
    limit.rlim_cur = RLIM_INFINITY;
    setrlimit(RLIMIT_AS, &limit);
    printf("%zu\n", count);
}

__attribute__((noinline)) static void descend(int depth, size_t size)
{
    if (depth)
        descend(depth - 1, size);
    else
        leak(size);
    __asm__ volatile("");
}

static void scene_many_stacks(void)
{
    for (int depth = 0; depth < 200; depth++)
        descend(depth, 1000);
}

static void scene_many_blocks(void)
{
    for (int i = 0; i < 5000; i++)
        leak(1000);
}

static void scene_deep(void)
{
    descend(5000, MB);
}

static void scene_several(void)
{
    void *before = steady(MB);
    nprof_heap_id sparse =
        start((struct nprof_heap_options){.path = "sparse", .sample_bytes = 65536});
    tiny(1); /* leaves this thread with a long way to its next sample */
    nprof_heap_id request = start((struct nprof_heap_options){
        .path = "request", .sample_bytes = 1, .label_key = "route", .label_value = "/odd"});
    nprof_heap_id named =
        start((struct nprof_heap_options){.path = "named", .sample_bytes = 1, .threads = "^ev"});
    nprof_heap_id all = start((struct nprof_heap_options){.prefix = "all", .sample_bytes = 1});
    tiny(7);
    free(before);
    scene_threads();
    assert(nprof_heap_stop(named, NULL) == 0);
    for (int i = 0; i < 32768; i++)
        leak(1024);
    assert(nprof_heap_dump(all, "copy", NULL) == 0);
    assert(nprof_heap_stop(all, NULL) == 0 && nprof_heap_stop(request, NULL) == 0);
    assert(strstr(statistics_of(sparse).path, "/sparse"));
}

static void report(int code, const struct nprof_error *error)
{
    printf("%s: %s\n", strerrorname_np(code), code ? error->message : "");
}

static void scene_mistakes(void)
{
    struct nprof_error error;
    nprof_heap_id id;
    const struct nprof_heap_options wrong[] = {
        {.path = "a", .prefix = "b"}, {.path = ""},     {.path = "missing/file"},
        {.label_key = "route"},       {.threads = "("}, {.sample_bytes = UINT64_MAX},
    };
    for (size_t i = 0; i < sizeof wrong / sizeof wrong[0]; i++) {
        struct nprof_heap_options options = wrong[i];
        options.size = sizeof options;
        report(nprof_heap_start(&options, &id, &error), &error);
    }
    report(nprof_heap_stop(NPROF_HEAP_MAIN, &error), &error);
    for (int i = 0; i < NPROF_MAX_HEAP_PROFILES; i++)
        id = start((struct nprof_heap_options){0});
    struct nprof_heap_options plain = NPROF_HEAP_OPTIONS_INIT;
    report(nprof_heap_start(&plain, &id, &error), &error);
    report(nprof_heap_dump(id, NULL, &error), &error);
    assert(nprof_heap_stop(id, NULL) == 0);
    start(plain);
    report(nprof_heap_dump(id, "stale", &error), &error);
}

static void scene_gperftools(void)
{
    char *text = GetHeapProfile();
    assert(!IsHeapProfilerRunning() && !*text);
    free(text);
    for (int round = 0; round < 2; round++) {
        HeapProfilerStart("g");
        HeapProfilerStart("ignored");
        assert(IsHeapProfilerRunning());
        (round ? late : steady)(MB);
        HeapProfilerDump("asked");
        text = GetHeapProfile();
        fputs(round ? text : "", stdout);
        free(text);
        spike(50 * MB);
        HeapProfilerStop();
    }
}

static void scene_to_stdout(void)
{
    nprof_heap_id id = start((struct nprof_heap_options){.path = "link", .sample_bytes = 1});
    steady(20 * MB);
    pid_t child = fork();
    if (!child)
        _exit(!late(MB));
    await(child);
    assert(nprof_heap_stop(id, NULL) == 0);
}

static void scene_wait(void)
{
    steady(MB);
    assert(write(STDOUT_FILENO, "\n", 1) == 1);
    getchar();
}

#define SCENE(name)                                                                                \
    {                                                                                              \
#name, scene_##name                                                                        \
    }
static const struct {
    const char *name;
    void (*run)(void);
} scenes[] = {
    SCENE(peak),    SCENE(sizes),   SCENE(leak),     SCENE(mappings),    SCENE(realloc),
    SCENE(model),   SCENE(trade),   SCENE(fork),     SCENE(restart),     SCENE(threads),
    SCENE(exec),    SCENE(killed),  SCENE(grow),     SCENE(flood),       SCENE(signal),
    SCENE(signals), SCENE(trickle), SCENE(exhaust),  SCENE(many_stacks), SCENE(many_blocks),
    SCENE(deep),    SCENE(several), SCENE(mistakes), SCENE(gperftools),  SCENE(to_stdout),
    SCENE(wait),
};

int main(int count, char **arguments)
{
    for (size_t i = 0; count == 2 && i < sizeof scenes / sizeof scenes[0]; i++)
        if (strcmp(arguments[1], scenes[i].name) == 0) {
            scenes[i].run();
            return 0;
        }
    return 2;
}
