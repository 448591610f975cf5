/* Replaces functions of libc's with ones that may not be entered twice, as a fake clock does. */
#include "../../../support/spin.h"

#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static volatile int is_inside;

static void enter_and_leave(void)
{
    if (is_inside++)
        abort();
    spin_briefly();
    is_inside--;
}

int clock_gettime(clockid_t clock, struct timespec *time)
{
    enter_and_leave();
    return syscall(SYS_clock_gettime, clock, time);
}

size_t strlen(const char *text)
{
    enter_and_leave();
    const volatile char *end = text;
    while (*end)
        end++;
    return end - text;
}

int main(void)
{
    while (thread_seconds() < 0.1)
        for (int i = 0; i < 100; i++)
            seconds_on(CLOCK_MONOTONIC);
    return 0;
}
