/* Native code for Python to call, and to be called by. */
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

void native_outer(void (*callback)(void));
void native_inner(void (*callback)(void));
void native_spin(double seconds);
void native_wait(int file);
void native_allocate(size_t size);

/* Writing to these keeps calls from being tail calls, and functions from being merged. */
static volatile int outer_calls, inner_calls;
static void *volatile block;

void native_outer(void (*callback)(void))
{
    callback();
    outer_calls++;
}

void native_inner(void (*callback)(void))
{
    callback();
    inner_calls++;
}

static double thread_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void native_spin(double seconds)
{
    for (double end = thread_time() + seconds; thread_time() < end;)
        for (volatile int i = 0; i < 20000; i++)
            continue;
}

void native_wait(int file)
{
    char byte;
    inner_calls += (int)read(file, &byte, 1);
}

void native_allocate(size_t size)
{
    block = malloc(size);
}
