/* Does what its arguments say, in order:
 *
 *     steady SECONDS    works in one place
 *     varied SECONDS    works under ever new stacks
 *     shell COMMAND     runs a command */
#include "../../../support/spin.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

FRAME static void steady(double seconds)
{
    spin(seconds);
}

FRAME static void branch(unsigned path, int depth)
{
    if (!depth) {
        spin_briefly();
    } else if (path & 1) {
        branch(path >> 1, depth - 1);
        __asm__ volatile("nop");
    } else {
        branch(path >> 1, depth - 1);
    }
}

FRAME static void varied(double seconds)
{
    double start = thread_seconds();
    /* Seldom, or much of the time would go to reading the clock. */
    for (unsigned path = 0; path % 64 || thread_seconds() - start < seconds; path++)
        branch(path, 24);
}

int main(int count, char **arguments)
{
    for (int i = 1; i < count; i++) {
        if (strcmp(arguments[i], "steady") == 0)
            steady(atof(arguments[++i]));
        else if (strcmp(arguments[i], "varied") == 0)
            varied(atof(arguments[++i]));
        else if (strcmp(arguments[i], "shell") != 0 || system(arguments[++i]) != 0)
            return 1;
    }
    puts("done");
    return 0;
}
