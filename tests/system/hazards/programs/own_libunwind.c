/* Uses the same libunwind as the library, in a frame that only libunwind can unwind. */
#include "../../../support/spin.h"

#include <libunwind.h>
#include <stdio.h>

FRAME static int count_frames(int size)
{
    _Alignas(256) char aligned[256];
    char variable[size];
    __asm__ volatile("" : : "r"(aligned), "r"(variable));
    unw_context_t context;
    unw_cursor_t cursor;
    unw_getcontext(&context);
    unw_init_local(&cursor, &context);
    int count = 0;
    while (unw_step(&cursor) > 0)
        count++;
    return count;
}

int main(void)
{
    unw_set_caching_policy(unw_local_addr_space, UNW_CACHE_NONE);
    int count = 0;
    while (thread_seconds() < 0.3)
        count = count_frames(100);
    printf("%d\n", count);
    return 0;
}
