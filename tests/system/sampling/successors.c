/* A thread ends, and the next one gets its "id" or its "stack". The library sees neither begin or
 * end, as when it has come in by attaching. For "id", run this in a PID namespace of its own. */
#include "../../support/spin.h"

#include <dlfcn.h>
#include <gperftools/profiler.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : (perror(#condition), exit(1)))

enum {
    STACK_SIZE = 1 << 20
};

static pthread_barrier_t barrier;
static pid_t last_id;

static void meet(void)
{
    pthread_barrier_wait(&barrier);
}

FRAME static void work(void)
{
    spin(0.3);
}

static void *run(void *unused)
{
    last_id = syscall(SYS_gettid);
    spin(0.05);
    meet();
    meet();
    work();
    /* A sample would stop a thread that is traced. */
    uint64_t all = -1;
    __typeof__(syscall) *own_syscall = dlsym(dlopen("libc.so.6", RTLD_NOW), "syscall");
    own_syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, NULL, sizeof all);
    meet();
    meet();
    return unused;
}

static pthread_t start(void *stack)
{
    __typeof__(pthread_create) *create = dlsym(dlopen("libc.so.6", RTLD_NOW), "pthread_create");
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack, STACK_SIZE);
    CHECK(create(&thread, &attributes, run, NULL) == 0);
    meet();
    return thread;
}

static void let_work(void)
{
    meet();
    meet();
}

static void finish(pthread_t thread)
{
    meet();
    pthread_join(thread, NULL);
}

static void pass_on_id(char *stacks, const char *path)
{
    const pid_t id = 100;
    for (int turn = 0; turn < 2; turn++) {
        /* An id is free a little after its thread can be joined. */
        while (syscall(SYS_tgkill, getpid(), id, 0) == 0)
            usleep(1000);
        usleep(10000);
        FILE *last = fopen("/proc/sys/kernel/ns_last_pid", "w");
        CHECK(last && fprintf(last, "%d", id - 1) > 0 && fclose(last) == 0);
        char *stack = stacks + turn * STACK_SIZE;
        pthread_t thread = start(stack);
        CHECK(last_id == id && ProfilerStart(turn ? path : "first"));
        let_work();
        ProfilerStop();
        finish(thread);
        munmap(stack, STACK_SIZE);
    }
}

/* A thread's clock can be read for a moment after it has been joined. A tracer makes that last. */
static void pass_on_stack(char *stack, const char *path)
{
    int request[2], answer[2];
    pid_t id;
    CHECK(pipe(request) == 0 && pipe(answer) == 0);
    pid_t tracer = fork();
    if (tracer == 0) {
        close(request[1]);
        while (read(request[0], &id, sizeof id) > 0)
            CHECK(ptrace(PTRACE_SEIZE, id, 0, 0) == 0 && write(answer[1], &id, sizeof id) > 0);
        _exit(0);
    }
    close(answer[1]);
    prctl(PR_SET_PTRACER, tracer);
    pthread_t thread = start(stack);
    CHECK(ProfilerStart(path));
    let_work();
    CHECK(write(request[1], &last_id, sizeof id) > 0 && read(answer[0], &id, sizeof id) > 0);
    finish(thread);

    thread = start(stack);
    spin(0.5); /* which brings a thread scan */
    let_work();
    ProfilerStop();
    finish(thread);
    close(request[1]);
}

int main(int count, char **arguments)
{
    char *stacks =
        mmap(NULL, 2 * STACK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(count == 3 && stacks != MAP_FAILED && pthread_barrier_init(&barrier, NULL, 2) == 0);
    (strcmp(arguments[1], "id") == 0 ? pass_on_id : pass_on_stack)(stacks, arguments[2]);
}
