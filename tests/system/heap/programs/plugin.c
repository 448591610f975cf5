/* A library that allocates as it is loaded, and on request. */
#include <stdlib.h>

static void *volatile kept;

__attribute__((constructor, noinline)) void plugin_constructor(void)
{
    kept = malloc(1000);
}

void plugin_work(size_t size)
{
    kept = malloc(size);
    free(kept);
    kept = malloc(size);
}
