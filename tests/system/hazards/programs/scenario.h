/* Each program here holds scenarios: small, legal things to do that profilers find hard.
 *
 *     SCENARIO(name, TRAIT...) { ... }
 *
 * `./PROGRAM name` runs one. It checks itself with CHECK, and uses CPU time through work(), which
 * the profile must then show under the right callers. test_scenarios.py explains the traits. */
#pragma once

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

#ifdef __clang__
#define WHOLE __attribute__((noinline, used))
#else
#define WHOLE __attribute__((noipa, used))
#endif
#define NO_TAIL_CALL() __asm__ volatile("")

#define CHECK(condition) ((condition) ? (void)0 : give_up(1, __LINE__, #condition))
/* For what the machine may not allow: the test is skipped. */
#define REQUIRE(condition) ((condition) ? (void)0 : give_up(77, __LINE__, #condition))

enum {
    MILLISECOND = 1000000,
    USUAL_WORK = 100,
    NOBODY = 65534
};

/* In a file that every process of the scenario maps, so that it outlives any death. */
static struct tally {
    int64_t worked;   /* nanoseconds */
    int64_t is_brief; /* set by the test for the run with no profiler */
    int64_t status;   /* of the first process that gave up */
} * tally;

static char **arguments;

__attribute__((noreturn)) static void give_up(int status, int line, const char *condition)
{
    if (!tally->status)
        tally->status = status;
    dprintf(STDERR_FILENO, "line %d: not true: %s (errno %d)\n", line, condition, errno);
    _exit(status);
}

static inline int64_t cpu_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 * MILLISECOND + now.tv_nsec;
}

#ifdef __cplusplus
extern "C" {
#endif

WHOLE static void spin(int rounds)
{
    for (unsigned value = 1; rounds--; value = value * 5 + 1)
        __asm__ volatile("" : "+r"(value));
}

/* Signal-safe, and needs next to no stack. It reads the clock seldom: the scheduler may switch
 * threads then, and on a busy machine a thread that is always switched so never meets a tick. */
WHOLE static void work(double milliseconds)
{
    int64_t wanted = milliseconds * MILLISECOND / (tally->is_brief ? 20 : 1);
    int64_t start = cpu_time(), used = 0;
    for (int64_t rounds = 30000, done = 0; used < wanted;) {
        spin(rounds);
        done += rounds;
        used = cpu_time() - start + 1;
        rounds = 10000 + (wanted - used) / 2 * done / used;
    }
    __atomic_fetch_add(&tally->worked, used, __ATOMIC_RELAXED);
}

#ifdef __cplusplus
}
#endif

static inline void *working_thread(void *milliseconds)
{
    work((intptr_t)milliseconds);
    return NULL;
}

static inline pthread_t start(void *(*routine)(void *), intptr_t argument)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, routine, (void *)argument) == 0);
    return thread;
}

static inline void *finish(pthread_t thread)
{
    void *result;
    CHECK(pthread_join(thread, &result) == 0);
    return result;
}

static inline int status_of(pid_t child)
{
    int status;
    CHECK(child > 0 && waitpid(child, &status, __WALL) == child);
    return status;
}

#define IN_CHILD(statements)                                                                       \
    do {                                                                                           \
        pid_t forked = fork();                                                                     \
        if (forked == 0) {                                                                         \
            statements;                                                                            \
            exit(0);                                                                               \
        }                                                                                          \
        CHECK(status_of(forked) == 0);                                                             \
    } while (0)

static inline void handle(int number, void (*handler)(int), int flags)
{
    struct sigaction action;
    memset(&action, 0, sizeof action);
    action.sa_handler = handler;
    action.sa_flags = flags;
    CHECK(sigaction(number, &action, NULL) == 0);
}

static inline sigset_t block_everything(void)
{
    sigset_t all;
    sigfillset(&all);
    CHECK(pthread_sigmask(SIG_BLOCK, &all, NULL) == 0);
    return all;
}

static inline bool is_blocked(int number)
{
    sigset_t mask;
    return pthread_sigmask(SIG_BLOCK, NULL, &mask) == 0 && sigismember(&mask, number);
}

static inline void limit(int resource, rlim_t value)
{
    struct rlimit both = {value, value};
    CHECK(setrlimit(resource, &both) == 0);
}

/* A stack with nothing accessible below it. */
static inline char *guarded_stack(size_t size)
{
    const size_t guard = 1 << 16;
    char *memory = (char *)mmap(NULL, guard + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED && mprotect(memory + guard, size, PROT_READ | PROT_WRITE) == 0);
    return memory + guard;
}

struct scenario {
    const char *name;
    void (*run)(void);
};
extern struct scenario __start_scenarios[], __stop_scenarios[];

/* A role is a scenario that only another one starts, by executing the program again. */
#define ROLE(name)                                                                                 \
    static void name(void);                                                                        \
    __attribute__((section("scenarios"), used)) static struct scenario name##_entry = {#name,      \
                                                                                       name};      \
    WHOLE static void name(void)
#define SCENARIO(name, ...) ROLE(name)

int main(int count, char **given)
{
    arguments = given;
    int file = open("tally", O_RDWR | O_CLOEXEC);
    tally = (struct tally *)mmap(NULL, sizeof *tally, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (count != 2 || tally == MAP_FAILED || close(file) != 0)
        return 2;
    for (const struct scenario *each = __start_scenarios; each < __stop_scenarios; each++) {
        if (strcmp(each->name, given[1]) == 0) {
            each->run();
            return 0;
        }
    }
    return 2;
}
