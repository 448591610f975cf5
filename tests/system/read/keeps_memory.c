/* Ends with ten blocks of 1 MiB in use. */
#include <stdlib.h>

static void *volatile blocks[10];

__attribute__((noinline)) static void keep_memory(void)
{
    for (size_t index = 0; index < sizeof blocks / sizeof *blocks; index++)
        blocks[index] = malloc(1 << 20);
}

int main(void)
{
    keep_memory();
    return 0;
}
