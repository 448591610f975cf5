/* Stands for the malloc of a program with one thread: no other thread may call it. */
#include <stdlib.h>
#include <unistd.h>

void *__libc_malloc(size_t size);

void *malloc(size_t size)
{
    if (gettid() != getpid())
        abort();
    return __libc_malloc(size);
}
