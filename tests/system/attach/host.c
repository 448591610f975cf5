/* host [WORK...]: each WORK runs in a thread, the first in the main one, and checks that nobody has
 * disturbed it. SIGUSR1 makes the main thread print what a library could have left behind. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noinline, used))

static volatile sig_atomic_t is_asked, signals;
static void *volatile kept;
static char *program;

static void ask(int number)
{
    (void)number;
    is_asked = 1;
}

static void count_signal(int number)
{
    (void)number;
    signals++;
}

static void answer(void)
{
    if (!is_asked || getpid() != syscall(SYS_gettid))
        return;
    is_asked = 0;
    /* The addresses come from the table of imports. */
    printf("%d %p %p %p", signals, (void *)malloc, (void *)sigaction, (void *)close);
    for (int number = 1; number <= 31; number++) {
        unsigned long action[4] = {0};
        syscall(SYS_rt_sigaction, number, NULL, action, sizeof(long));
        printf(" %lx/%lx/%lx", action[0], action[0] ? action[1] : 0, action[3]);
    }
    unsigned long mask;
    syscall(SYS_rt_sigprocmask, 0, NULL, &mask, sizeof mask);
    printf(" %lx\n", mask);
    fflush(stdout);
}

/* Keeps live values in vector registers, in the red zone and in errno. */
KEPT static void compute(void)
{
    volatile long below[8] = {1, 2, 3, 4, 5, 6, 7, 8};
    volatile int *error = &errno;
    *error = ENOTTY;
    double sums[4] = {0};
    for (int i = 0; i < 1000000; i++)
        for (int lane = 0; lane < 4; lane++)
            sums[lane] += lane + below[0];
    if (sums[0] != 1e6 || sums[1] != 2e6 || sums[2] != 3e6 || sums[3] != 4e6 || below[7] != 8 ||
        *error != ENOTTY)
        __builtin_trap();
}

KEPT static void allocate(void)
{
    void *blocks[64];
    for (int i = 0; i < 64; i++)
        blocks[i] = kept = malloc(100 << i % 11);
    for (int i = 0; i < 64; i++)
        free(blocks[i]);
}

KEPT static void load(void)
{
    void *library = dlopen("libresolv.so.2", RTLD_NOW);
    if (!library || dlclose(library) != 0)
        abort();
}

KEPT static void copy(void)
{
    static char from[1 << 22], to[sizeof from];
    kept = from;
    kept = memcpy(to, kept, sizeof to);
}

KEPT static void rest(void)
{
    usleep(5000);
}

KEPT static void leak(void)
{
    kept = malloc(1 << 20);
    rest();
}

static void burn(double seconds)
{
    for (clock_t end = clock() + seconds * CLOCKS_PER_SEC; clock() < end;)
        compute();
}

KEPT static void in_forked_child(void)
{
    burn(0.2);
    _exit(0);
}

KEPT static void in_executed_child(void)
{
    puts("ready");
    fflush(stdout);
    for (;;)
        compute();
}

/* Starts a child for each line of input. */
KEPT static void spawn(void)
{
    char line[16];
    if (!fgets(line, sizeof line, stdin))
        exit(0);
    pid_t child = fork();
    if (child == 0 && line[0] == 'f')
        in_forked_child();
    if (child == 0)
        _exit(execl(program, program, "executed", NULL));
    int status = 0;
    if (line[0] == 'f' && waitpid(child, &status, 0) == child)
        printf("ended %d\n", status);
    fflush(stdout);
}

static void handle_for_ever(int number)
{
    (void)number;
    for (;;)
        pause();
}

KEPT static void in_handler(void)
{
    signal(SIGUSR2, handle_for_ever);
    raise(SIGUSR2);
}

/* Waits with less than 2 KB of stack left. */
KEPT static void cramped(void)
{
    pthread_attr_t attributes;
    char *lowest;
    size_t size;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, (void **)&lowest, &size);
    syscall(SYS_getpid); /* the lazy binder would need more than is left */
    rest();
    kept = alloca((char *)&size - lowest - 2000);
    for (;;)
        syscall(SYS_ppoll, NULL, 0, NULL, NULL, 0);
}

/* As libraries for backtraces do. */
static void mirror(void)
{
    static void *copy;
    Dl_info libc;
    if (!copy && dladdr(fdopen, &libc))
        copy = mmap(NULL, 1 << 20, PROT_READ, MAP_SHARED, open(libc.dli_fname, O_RDONLY), 0);
}

/* Sets one of its own. */
static void alternate(void)
{
    static char room[1 << 16];
    static stack_t set, found;
    if (!set.ss_sp)
        sigaltstack(memcpy(&set, &(stack_t){room, .ss_size = sizeof room}, sizeof set), NULL);
    /* Not through libc, where the library shows what the program has set. */
    long result = SYS_sigaltstack;
#ifdef __x86_64__
    __asm__ volatile("syscall" : "+a"(result) : "D"(0), "S"(&found) : "rcx", "r11", "memory");
#endif
    if (result == 0 && found.ss_sp != room)
        abort();
}

static void *work(void *name)
{
    static const struct {
        const char *name;
        void (*step)(void);
    } works[] = {
        {"mirror", mirror},      {"alternate", alternate}, {"compute", compute},
        {"malloc", allocate},    {"dlopen", load},         {"memcpy", copy},
        {"rest", rest},          {"leak", leak},           {"spawn", spawn},
        {"handler", in_handler}, {"cramped", cramped},     {"executed", in_executed_child}};
    pthread_setname_np(pthread_self(), name);
    for (;; answer())
        for (size_t i = 0; i < sizeof works / sizeof *works; i++)
            if (strstr(name, works[i].name))
                works[i].step();
}

int main(int count, char **arguments)
{
    program = arguments[0];
    signal(SIGUSR1, ask);
    signal(SIGRTMIN + 1, count_signal);
    sigset_t counted, before;
    sigemptyset(&counted);
    sigaddset(&counted, SIGRTMIN + 1);
    pthread_sigmask(SIG_BLOCK, &counted, &before);
    for (int i = 2; i < count; i++)
        pthread_create(&(pthread_t){0}, NULL, work, arguments[i]);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (strcmp(arguments[1], "executed") != 0)
        puts("ready");
    fflush(stdout);
    work(arguments[1]);
}
