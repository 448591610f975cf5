/* Does what its arguments say, in order, and ignores the words that it does not know:
 *
 *     work SECONDS     hold MEGABYTES     shell COMMAND     user ID     chroot FOLDER
 *     read COMMAND     waits for the end of its output, but not of its process
 *     fork             the child goes on, and the parent waits for it
 *     forks COUNT      children that each work and allocate a little, eight at a time
 *     pause            says so, and waits for a line
 *     kill             by SIGKILL */
#include "../../support/spin.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void *volatile held;

FRAME static void work(double seconds)
{
    spin(seconds);
}

FRAME static void hold(int megabytes)
{
    for (int i = 0; i < megabytes; i++)
        held = malloc(1 << 20);
}

static void fork_many(int count)
{
    for (int i = 0; i < count; i++) {
        if (i >= 8)
            wait(NULL);
        if (!fork()) {
            hold(4);
            exit(0);
        }
    }
    while (wait(NULL) > 0)
        continue;
}

static int run(const char *word, const char *value)
{
    int status;
    pid_t child;
    if (!strcmp(word, "work"))
        work(atof(value));
    else if (!strcmp(word, "hold"))
        hold(atoi(value));
    else if (!strcmp(word, "shell"))
        return system(value);
    else if (!strcmp(word, "read"))
        return fgetc(popen(value, "r")) != EOF;
    else if (!strcmp(word, "user"))
        return setuid(atoi(value));
    else if (!strcmp(word, "chroot"))
        return chroot(value) || chdir("/");
    else if (!strcmp(word, "forks"))
        fork_many(atoi(value));
    else if (!strcmp(word, "fork") && (child = fork()))
        exit(waitpid(child, &status, 0) < 0 || status);
    else if (!strcmp(word, "pause"))
        return puts("paused") < 0 || fflush(stdout) || getchar() != '\n';
    else if (!strcmp(word, "kill"))
        raise(SIGKILL);
    return 0;
}

int main(int count, char **arguments)
{
    for (int i = 1; i < count; i++)
        if (run(arguments[i], arguments[i + 1]))
            return 1;
    puts("done");
    return 0;
}
