/* A program with one thread, which prints whether glibc still believes so after each step. */
#define _GNU_SOURCE 1
#include <dirent.h>
#include <dlfcn.h>
#include <grp.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "%s\n", #condition), exit(1)))

#ifdef COPIES_FLAG
#include <sys/single_threaded.h> /* which gives this program a copy of the flag */
#endif

static void *libc;

static void report(const char *step)
{
    int on = 0, count = 0;
#ifdef COPIES_FLAG
    on += !__libc_single_threaded, count++;
#endif
#ifdef FLAG_IN_TCB
    on += ((int *)pthread_self())[6], count++;
#elif defined FLAG_FROM_MALLOC_TRIM
    on += *(int *)((char *)dlsym(libc, "malloc_trim") + FLAG_FROM_MALLOC_TRIM), count++;
#endif
    const char *in_libc = dlsym(libc, "__libc_single_threaded");
    if (in_libc)
        on += !*in_libc, count++;
    printf("%s: %s\n", step, on == 0 ? "off" : on == count ? "on" : "mixed");
    fflush(stdout);
}

static void read_ids(const char *thread, char *ids)
{
    char line[300];
    snprintf(line, sizeof line, "/proc/self/task/%s/status", thread);
    FILE *status = fopen(line, "r");
    CHECK(status);
    for (*ids = '\0'; fgets(line, sizeof line, status);)
        if (!strncmp(line, "Uid:", 4) || !strncmp(line, "Gid:", 4) || !strncmp(line, "Groups:", 7))
            strcat(ids, line);
    fclose(status);
}

/* The ids have changed since the last call, and in each of several threads. */
static void check_ids(void)
{
    static char last[1000];
    char main_id[16], ours[1000], theirs[1000];
    sprintf(main_id, "%d", getpid());
    read_ids(main_id, ours);
    CHECK(strcmp(ours, last) != 0);
    strcpy(last, ours);
    int count = 0;
    DIR *threads = opendir("/proc/self/task");
    for (struct dirent *each; (each = readdir(threads));) {
        if (each->d_name[0] == '.')
            continue;
        read_ids(each->d_name, theirs);
        CHECK(strcmp(ours, theirs) == 0);
        count++;
    }
    closedir(threads);
    CHECK(count > 1);
}

#define LINKED(name) name
#define LOOKED_UP(name) ((__typeof__(name) *)dlsym(libc, #name))
#define STEP(call) (CHECK((call) == 0), check_ids())
#define CHANGE_IDS(FIND)                                                                           \
    STEP(FIND(setgroups)(1, &(gid_t){11}));                                                        \
    STEP(FIND(initgroups)("root", 12));                                                            \
    STEP(FIND(setgid)(13));                                                                        \
    STEP(FIND(setegid)(14));                                                                       \
    STEP(FIND(setregid)(15, 16));                                                                  \
    STEP(FIND(setresgid)(17, 18, 19));                                                             \
    STEP(FIND(seteuid)(21));                                                                       \
    STEP(FIND(setreuid)(0, 0));                                                                    \
    STEP(FIND(setresuid)(23, 0, 24));                                                              \
    STEP(FIND(setuid)(65534))

/* Blocks pass between threads, so that they meet in each other's arenas. */
static void *churn(void *seed)
{
    static size_t *shared[64];
    unsigned state = (uintptr_t)seed;
    for (int i = 0; i < 300000; i++) {
        size_t count = 1 + rand_r(&state) % 400, *block = malloc(count * sizeof *block);
        block[0] = block[count - 1] = count;
        block = __atomic_exchange_n(&shared[rand_r(&state) % 64], block, __ATOMIC_ACQ_REL);
        CHECK(!block || block[block[0] - 1] == block[0]);
        free(block);
    }
    return NULL;
}

static void churn_in_threads(void)
{
    pthread_t threads[3];
    for (uintptr_t i = 0; i < 3; i++)
        CHECK(pthread_create(&threads[i], NULL, churn, (void *)(i + 1)) == 0);
    report("threads");
    churn(NULL);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
}

static void go_on_in_child(void)
{
    int status;
    pid_t child = fork();
    if (child)
        exit(waitpid(child, &status, 0) != child || status != 0);
    report("child");
}

static void say_goodbye(void)
{
    churn(NULL);
    puts("goodbye");
}

int main(int count, char **steps)
{
    libc = dlopen("libc.so.6", RTLD_NOW | RTLD_NOLOAD);
    report("start");
    while (--count) {
        const char *step = *++steps;
        if (!strcmp(step, "linked")) {
            CHANGE_IDS(LINKED);
            report(step);
        } else if (!strcmp(step, "looked_up")) {
            CHANGE_IDS(LOOKED_UP);
            report(step);
        } else if (!strcmp(step, "unshare")) {
            unshare(CLONE_FS);
            report(step);
        } else if (!strcmp(step, "threads")) {
            churn_in_threads();
        } else if (!strcmp(step, "fork")) {
            go_on_in_child();
        } else {
            atexit(say_goodbye);
            pthread_exit(NULL);
        }
    }
}
