/* Linked into a program, it makes pthread_create last long enough for a sample to fall in it. */
#include <stdlib.h>
#include <string.h>
#include <time.h>

void *calloc(size_t count, size_t size)
{
    for (clock_t end = clock() + CLOCKS_PER_SEC / 20; clock() < end;)
        ;
    void *volatile block = malloc(count * size); /* or the compiler makes this a call of calloc */
    return block ? memset(block, 0, count * size) : NULL;
}
