/* lives KIND COUNT [NAME=VALUE...]: prints the CPU microseconds for each of COUNT things, done one
 * after the other. KIND is threads, forks, switches between two threads, children that inherit the
 * environment, or programs that get the one given. */
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static int there[2], back[2];

static void *do_nothing(void *unused)
{
    return unused;
}

static void *echo(void *unused)
{
    for (char byte; read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1;)
        ;
    return unused;
}

static double microseconds(int who)
{
    struct rusage usage;
    getrusage(who, &usage);
    return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1e6 + usage.ru_utime.tv_usec +
           usage.ru_stime.tv_usec;
}

int main(int count, char **arguments)
{
    if (count < 3 || pipe(there) != 0 || pipe(back) != 0)
        return 2;
    long turns = strtol(arguments[2], NULL, 10);
    double before = microseconds(RUSAGE_SELF);
    pthread_t thread;
    char byte = 0;
    for (long turn = 0; turn < turns; turn++) {
        if (strcmp(arguments[1], "threads") == 0) {
            pthread_create(&thread, NULL, do_nothing, NULL);
            pthread_join(thread, NULL);
        } else if (strcmp(arguments[1], "forks") == 0) {
            if (fork() == 0)
                _exit(0);
            wait(NULL);
        } else if (strcmp(arguments[1], "switches") != 0) {
            char *command[] = {"/bin/true", NULL};
            char **settings = strcmp(arguments[1], "children") == 0 ? environ : arguments + 3;
            if (posix_spawn(&(pid_t){0}, command[0], NULL, NULL, command, settings) != 0)
                return 1;
            wait(NULL);
        } else if (turn == 0) {
            pthread_create(&thread, NULL, echo, NULL);
        } else if (turn % 2 && (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)) {
            return 1;
        }
    }
    printf("%f\n", (microseconds(RUSAGE_SELF) + microseconds(RUSAGE_CHILDREN) - before) / turns);
}
