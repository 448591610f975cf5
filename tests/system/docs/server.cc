// The reader's program: it has each function, thread, label and lock that a page's command names.
// It does one round of work, and more until the seconds in its argument have passed.
#include <pthread.h>
#include <sys/epoll.h>
#include <time.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

extern "C" [[gnu::weak]] int nprof_label_set(const char *key, const char *value);
extern "C" [[gnu::weak]] void nprof_label_clear(const char *key);

struct Cache {
    long hits;
    pthread_mutex_t mutex;
} cache = {0, PTHREAD_MUTEX_INITIALIZER};

void *volatile leaked;

static double now(clockid_t clock)
{
    timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

// Long enough for several samples in a row.
template <typename Step> [[gnu::always_inline]] static inline void repeat(Step step)
{
    for (double end = now(CLOCK_THREAD_CPUTIME_ID) + 0.05; now(CLOCK_THREAD_CPUTIME_ID) < end;)
        for (volatile int i = 0; i < 10000; i = i + 1)
            step();
}

struct Index {
    [[gnu::noinline]] static void merge()
    {
        repeat([] {});
    }

    [[gnu::noinline]] static void search()
    {
        merge();
        leaked = std::memset(std::malloc(4 << 20), 1, 4 << 20);
    }
};

[[gnu::noinline]] void parse()
{
    repeat([] { cache.hits++; });
}

static void *work(void *)
{
    pthread_setname_np(pthread_self(), "worker");
    if (nprof_label_set)
        nprof_label_set("route", "/search");
    pthread_mutex_lock(&cache.mutex);
    parse();
    Index::search();
    pthread_mutex_unlock(&cache.mutex);
    if (nprof_label_clear)
        nprof_label_clear("route");
    return nullptr;
}

int main(int count, char **arguments)
{
    double end = now(CLOCK_MONOTONIC) + (count > 1 ? std::atof(arguments[1]) : 0);
    int poller = epoll_create1(0);
    for (;;) {
        pthread_t worker;
        pthread_mutex_lock(&cache.mutex);
        pthread_create(&worker, nullptr, work, nullptr);
        epoll_event event;
        repeat([&] { epoll_wait(poller, &event, 1, 0); });
        epoll_wait(poller, &event, 1, 50);
        pthread_mutex_unlock(&cache.mutex);
        pthread_join(worker, nullptr);
        if (now(CLOCK_MONOTONIC) >= end)
            return 0;
        usleep(300000);
    }
}
