/* Stands for a malloc that only the first thread may call, as a program with one thread can have. */
#include <stdlib.h>
#include <unistd.h>

void *__libc_malloc(size_t size);

void *malloc(size_t size)
{
    if (gettid() != getpid())
        abort();
    return __libc_malloc(size);
}
