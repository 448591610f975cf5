/* Locks its own file, as a program that must run only once does. It works, starts itself and
 * executes itself, and says after each whether the lock is still held. */
#include "../../../support/spin.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    LOCKED_FILE = 9
};

static void report(void)
{
    struct flock holder = {.l_type = F_WRLCK};
    bool is_held = fcntl(LOCKED_FILE, F_OFD_GETLK, &holder) == 0 && holder.l_pid == getpid();
    dprintf(STDOUT_FILENO, is_held ? "held\n" : "lost\n");
}

FRAME static void work(void)
{
    spin(0.2);
}

int main(int count, char **arguments)
{
    if (count > 1) {
        if (strcmp(arguments[1], "report") == 0)
            report();
        return 0;
    }
    char *program = arguments[0];
    if (dup2(open(program, O_RDONLY), LOCKED_FILE) < 0 ||
        fcntl(LOCKED_FILE, F_SETLK, &(struct flock){.l_type = F_RDLCK}) != 0)
        return 1;
    work();
    report();
    pid_t child;
    if (posix_spawn(&child, program, NULL, NULL, (char *[]){program, "end", NULL}, environ) != 0)
        return 1;
    wait(NULL);
    report();
    return execl(program, program, "report", NULL);
}
