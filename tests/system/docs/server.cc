// The reader's program: it has each function, thread, label and lock that a page's command names.
// It does one round of work, and more until the seconds in its argument have passed.
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <time.h>
#include <unistd.h>

#include <cstdlib>

extern "C" [[gnu::weak]] int nprof_label_set(const char *key, const char *value);
extern "C" [[gnu::weak]] void nprof_label_clear(const char *key);

struct Cache {
    long hits;
    pthread_mutex_t mutex;
} cache = {0, PTHREAD_MUTEX_INITIALIZER};

void *volatile leaked;

static double now()
{
    timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

// Each piece of work is long enough for several samples. It is a fixed amount, since a thread that
// watches its own CPU clock can miss every tick on a busy machine.
[[gnu::always_inline]] static inline void compute()
{
    for (int i = 0; i < 200000000; i++)
        __asm__ volatile("");
    leaked = std::malloc(4 << 20);
}

struct Index {
    [[gnu::noinline]] static void merge()
    {
        compute();
    }

    [[gnu::noinline]] static void search()
    {
        merge();
        cache.hits++;
    }
};

[[gnu::noinline]] void parse()
{
    compute();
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
    double end = now() + (count > 1 ? std::atof(arguments[1]) : 0);
    // With descriptors that are always ready, epoll_wait is nearly all time in the kernel.
    enum {
        READY = 32
    };
    epoll_event events[READY] = {{EPOLLOUT, {}}};
    int poller = epoll_create1(0);
    for (int i = 0; i < READY; i++)
        epoll_ctl(poller, EPOLL_CTL_ADD, eventfd(0, 0), events);
    for (;;) {
        pthread_t worker;
        pthread_mutex_lock(&cache.mutex);
        pthread_create(&worker, nullptr, work, nullptr);
        for (int i = 0; i < 25000; i++)
            epoll_wait(poller, events, READY, 0);
        usleep(150000);
        pthread_mutex_unlock(&cache.mutex);
        pthread_join(worker, nullptr);
        if (now() >= end)
            return 0;
        usleep(300000);
    }
}
