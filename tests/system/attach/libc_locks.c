/* libc_locks FUNCTION: spends much of its time in that function of libc, with a lock held that
 * pthread_create needs, and a little outside. It answers each SIGUSR1 with a line. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static volatile sig_atomic_t is_asked;

static void ask(int number)
{
    (void)number;
    is_asked = 1;
}

static void *do_nothing(void *argument)
{
    return argument;
}

static int compare(const void *left, const void *right)
{
    return *(const char *)left - *(const char *)right;
}

/* qsort allocates room for an element, and this one is too large for malloc's unlocked cache. */
static void sort(void)
{
    static char elements[1][1 << 11];
    for (int i = 0; i < 2000; i++)
        qsort(elements, 1, sizeof *elements, compare);
}

/* fork locks malloc, and its system call gives way to a stop that has come just before. */
static void split(void)
{
    if (fork() == 0)
        _exit(0);
}

int main(int count, char **arguments)
{
    (void)count;
    signal(SIGUSR1, ask);
    signal(SIGCHLD, SIG_IGN);
    /* This turns on the locks. It is not joined, so that the next thread needs malloc. */
    pthread_create(&(pthread_t){0}, NULL, do_nothing, NULL);
    puts("ready");
    fflush(stdout);
    for (void (*work)(void) = strcmp(arguments[1], "qsort") == 0 ? sort : split;; work()) {
        for (int i = 0; i < 50000 && !is_asked; i++)
            ;
        if (is_asked) {
            is_asked = 0;
            puts("alive");
            fflush(stdout);
        }
    }
}
