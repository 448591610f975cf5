/* Static, inlined, cloned and cold functions. It needs no libc, so it builds for any processor. */
static volatile long sink;

void elsewhere(long value);

static inline __attribute__((always_inline)) void innermost(long value)
{
    sink += value * value; /* hot line */
}

static inline __attribute__((always_inline)) void middle(long count)
{
    for (long i = 0; i < count; i++)
        innermost(i ^ sink); /* calling line */
}

__attribute__((cold, noinline)) void complain(void)
{
    sink = 0;
}

static __attribute__((noinline)) void cloned(long count, long step)
{
    for (long i = 0; i < count; i += step)
        middle(i);
}

static __attribute__((noinline)) void hidden(long count)
{
    middle(count);
    if (sink == 12345) {
        complain();
        sink = count;
    }
    sink++;
}

long exported(long count)
{
    hidden(count);
    cloned(count, 3);
#ifdef CALLS_ELSEWHERE
    elsewhere(count);
#endif
    return sink;
}

long _exported_alias(long count) __attribute__((alias("exported")));

#ifdef HAS_UNUSED_CODE
/* Once discarded, its lines run from address 0 to beyond the start of the real code. */
#define TEN(code) code code code code code code code code code code
void unused(void)
{
    TEN(TEN(TEN(sink *= 5;)))
}
#endif

int main(int count, char **words)
{
    return (int)exported(count + words[0][0]);
}
