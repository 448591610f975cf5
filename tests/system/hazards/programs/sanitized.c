/* Two equal loops, with no call between them at which ThreadSanitizer would run a handler. */
#define LOOP(name)                                                                                 \
    __attribute__((noinline)) static void name(void)                                               \
    {                                                                                              \
        for (long i = 0; i < 400000000; i++)                                                       \
            __asm__ volatile("# " #name);                                                          \
    }

LOOP(first)
LOOP(second)

int main(void)
{
    first();
    second();
    return 0;
}
