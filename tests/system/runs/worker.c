/* Usage: worker STEP..., where a step is one of
 *
 *     work MS       uses that much CPU time in WORK, which the build names
 *     hold MB       allocates and keeps
 *     borrow MB     allocates and frees
 *     title TEXT    writes over the arguments, as servers do
 *     fork          runs the next step in a child, and waits for it
 *     detach        runs the other steps in a child, and exits
 *     await         prints its id and waits for the end of stdin */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifndef WORK
#define WORK work
#endif

void *volatile block;
volatile unsigned long sink;

static inline __attribute__((always_inline)) void inlined(void)
{
    for (int i = 0; i < 100000; i++)
        sink += i;
}

__attribute__((noinline)) void WORK(long milliseconds)
{
    for (clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000); clock() < end;)
        inlined();
}

__attribute__((noinline)) void take_block(long megabytes)
{
    block = malloc(megabytes << 20);
}

/* Returns true in the daemon. Its parent waits until it has come out of fork, and so has a file. */
static int detach(void)
{
    int ends[2];
    char byte;
    if (pipe(ends) != 0)
        abort();
    pid_t child = fork();
    close(ends[1]);
    if (child != 0 && read(ends[0], &byte, 1) != 0)
        abort();
    close(ends[0]);
    return child == 0;
}

int main(int count, char **arguments)
{
    char **steps = calloc(count, sizeof *steps);
    for (int i = 1; i < count; i++)
        steps[i - 1] = strdup(arguments[i]);
    size_t room = strchr(arguments[count - 1], '\0') - arguments[0];
    for (char *step; (step = *steps++);) {
        const char *value = *steps ? *steps : "";
        if (!strcmp(step, "work")) {
            WORK(atol(value));
            steps++;
        } else if (!strcmp(step, "hold") || !strcmp(step, "borrow")) {
            take_block(atol(value));
            steps++;
            if (*step == 'b')
                free(block);
        } else if (!strcmp(step, "title")) {
            strncpy(arguments[0], value, room);
            steps++;
        } else if (!strcmp(step, "fork")) {
            if (fork() == 0)
                steps[2] = NULL;
            else if (wait(NULL) > 0)
                steps += 2;
        } else if (!strcmp(step, "detach") && !detach()) {
            break;
        } else if (!strcmp(step, "await")) {
            printf("%d\n", getpid());
            fflush(stdout);
            getchar();
        }
    }
    return 0;
}
