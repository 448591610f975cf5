/* waits KIND: waits in known places, and prints how long each took. */
#include "../../support/spin.h"

#include <alloca.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

#define TIMED(name, call)                                                                          \
    do {                                                                                           \
        double start = seconds_on(CLOCK_MONOTONIC);                                                \
        call;                                                                                      \
        printf("%s %f\n", name, seconds_on(CLOCK_MONOTONIC) - start);                              \
    } while (0)

/* Leaves return addresses where later frames will have their locals. */
FRAME static void litter(int depth)
{
    if (depth)
        litter(depth - 1);
}

FRAME static void wait_for_events(int milliseconds)
{
    struct epoll_event events[64];
    if (epoll_wait(epoll_create1(0), events, 64, milliseconds) != 0)
        abort();
}

FRAME static void with_sized_frame(int milliseconds)
{
    volatile char *scratch = alloca(milliseconds);
    scratch[0] = 0;
    wait_for_events(milliseconds);
}

FRAME static void *serve(void *unused)
{
    litter(200);
    TIMED("with_sized_frame", with_sized_frame(600));
    return unused;
}

FRAME static void take_lock(void)
{
    pthread_mutex_lock(&mutex);
}

FRAME static void *contend(void *unused)
{
    TIMED("take_lock", take_lock());
    return unused;
}

FRAME static double compute(double seconds)
{
    return spin(seconds);
}

FRAME static void nap(int milliseconds)
{
    if (poll(NULL, 0, milliseconds) != 0)
        abort();
}

static void mixed(void)
{
    pthread_t server, contender;
    pthread_mutex_lock(&mutex);
    pthread_create(&server, NULL, serve, NULL);
    pthread_create(&contender, NULL, contend, NULL);
    printf("compute %f\n", compute(0.2));
    TIMED("nap", nap(400));
    pthread_mutex_unlock(&mutex);
    pthread_join(server, NULL);
    pthread_join(contender, NULL);
}

static void *nap_briefly(void *total)
{
    double start = seconds_on(CLOCK_MONOTONIC);
    nap(3);
    *(double *)total += seconds_on(CLOCK_MONOTONIC) - start;
    return NULL;
}

static void brief(void)
{
    double total = 0;
    for (int i = 0; i < 400; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, nap_briefly, &total);
        pthread_join(thread, NULL);
    }
    printf("nap %f\n", total);
}

static void *nap_long(void *unused)
{
    TIMED("nap", nap(500));
    return unused;
}

static void crowd(void)
{
    enum {
        COUNT = 600
    };
    pthread_t threads[COUNT];
    for (int i = 0; i < COUNT; i++)
        pthread_create(&threads[i], NULL, nap_long, NULL);
    for (int i = 0; i < COUNT; i++)
        pthread_join(threads[i], NULL);
}

int main(int count, char **arguments)
{
    const char *kind = count > 1 ? arguments[1] : "";
    pthread_t thread;
    if (strcmp(kind, "mixed") == 0)
        mixed();
    if (strcmp(kind, "brief") == 0)
        brief();
    if (strcmp(kind, "crowd") == 0)
        crowd();
    if (strcmp(kind, "child") == 0 && fork() == 0)
        nap_long(NULL);
    if (strcmp(kind, "hidden") == 0 && (getuid() || setuid(65534) == 0) &&
        prctl(PR_SET_DUMPABLE, 0) == 0)
        nap_long(NULL);
    if (strcmp(kind, "outlived") == 0 && pthread_create(&thread, NULL, nap_long, NULL) == 0)
        pthread_exit(NULL);
    wait(NULL);
}
