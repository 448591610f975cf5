/* Usage: spin MILLISECONDS. Uses that much CPU time, holding a block of 64 MiB. */
#include <stdlib.h>
#include <time.h>

void *volatile block;

int main(int count, char **arguments)
{
    long milliseconds = count > 1 ? strtol(arguments[1], NULL, 10) : 0;
    block = malloc(64 << 20);
    while (clock() < milliseconds * (CLOCKS_PER_SEC / 1000))
        for (volatile int i = 0; i < 100000; i++)
            continue;
    return 0;
}
