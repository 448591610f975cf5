/* Uses <nprof.h> through dlopen, once its threads are running with every signal blocked. */
#include "../../support/spin.h"

#include <dlfcn.h>
#include <errno.h>
#include <nprof.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) ((condition) ? (void)0 : (void)(puts(#condition), exit(1)))
#define CALL(name, ...) ((__typeof__(name) *)dlsym(library, #name))(__VA_ARGS__)

static void *library;
static sem_t go;

FRAME static void *older_thread(void *unused)
{
    sem_wait(&go);
    spin(0.1);
    return unused;
}

FRAME static void *newer_thread(void *unused)
{
    spin(0.1);
    return unused;
}

static void refused(const void *options, int code, const char *words)
{
    struct nprof_error error;
    CHECK(CALL(nprof_start, options, NULL) == code);
    CHECK(CALL(nprof_start, options, &error) == code && error.code == code);
    if (!strstr(error.message, words))
        fprintf(stderr, "\"%s\" lacks \"%s\"\n", error.message, words);
}

static void check_errors(void)
{
    struct nprof_options options = NPROF_OPTIONS_INIT;
    CHECK(CALL(nprof_stop, NULL) == ESRCH && CALL(nprof_flush, NULL) == ESRCH);
    refused(NULL, EINVAL, "_INIT");
    refused(&options, EINVAL, "path");
    options.path = "missing/profile";
    refused(&options, ENOENT, "missing/profile");
    options.frequency = 10001;
    refused(&options, EINVAL, "frequency");
    options.frequency = 0;
    options.unsaved_ms = 49;
    refused(&options, EINVAL, "unsaved_ms");
    options.unsaved_ms = 60001;
    refused(&options, EINVAL, "unsaved_ms");
    options.unsaved_ms = 0;
    options.threads = "(";
    refused(&options, EINVAL, "regular expression");
}

/* As callers built for an earlier release and for a later one. */
static void check_sizes(void)
{
    struct {
        struct nprof_options known;
        uint64_t later;
    } options = {{.size = sizeof options, .path = "sized"}, 1};
    refused(&options, E2BIG, "does not have");
    options.later = 0;
    CHECK(CALL(nprof_start, &options.known, NULL) == 0 && CALL(nprof_stop, NULL) == 0);
    options.known.size = offsetof(struct nprof_options, threads);
    options.known.threads = "(";
    CHECK(CALL(nprof_start, &options.known, NULL) == 0);
    refused(&options, EBUSY, "already");

    struct nprof_statistics statistics = {offsetof(struct nprof_statistics, period), .period = 7};
    CHECK(CALL(nprof_get_statistics, &statistics, NULL) == 0);
    CHECK(statistics.running && statistics.period == 7 && CALL(nprof_stop, NULL) == 0);
}

static void *race(void *clock)
{
    struct nprof_options options = {sizeof options, "raced", .clock = (intptr_t)clock};
    for (int round = 0; round < 40; round++) {
        struct nprof_statistics statistics = NPROF_STATISTICS_INIT;
        int started = CALL(nprof_start, &options, NULL);
        spin(0.001);
        int flushed = CALL(nprof_flush, NULL), stopped = CALL(nprof_stop, NULL);
        CHECK((!started || started == EBUSY) && (!flushed || flushed == ESRCH));
        CHECK((!stopped || stopped == ESRCH) && !CALL(nprof_get_statistics, &statistics, NULL));
    }
    return NULL;
}

int main(int count, char **arguments)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    sem_init(&go, 0, 0);
    pthread_t threads[4];
    pthread_create(&threads[0], NULL, older_thread, NULL);
    CHECK(count == 2 && (library = dlopen(arguments[1], RTLD_NOW)));

    for (intptr_t i = 1; i < 4; i++)
        pthread_create(&threads[i], NULL, race, (void *)(i % 3));
    for (int i = 1; i < 4; i++)
        pthread_join(threads[i], NULL);
    check_errors();
    check_sizes();

    struct nprof_options options = {sizeof options, "profile", .frequency = 1000};
    struct nprof_statistics statistics = NPROF_STATISTICS_INIT;
    CHECK(CALL(nprof_start, &options, NULL) == 0);
    sem_post(&go);
    pthread_join(threads[0], NULL);
    pthread_create(&threads[1], NULL, newer_thread, NULL);
    pthread_join(threads[1], NULL);
    CHECK(CALL(nprof_stop, NULL) == 0 && CALL(nprof_get_statistics, &statistics, NULL) == 0);
    printf("%g %lu %s\n", statistics.samples * statistics.period / 1e9, statistics.file_size,
           statistics.path);

    options.path = "unloaded";
    CHECK(CALL(nprof_start, &options, NULL) == 0 && dlclose(library) == 0);
    newer_thread(NULL);
    return 0;
}
