/* Preloaded into a program, it unwinds on every tick with the unwinder that UNWINDER names: nprof,
 * unw_step, or the path of a libprofiler. With "both" it compares the first two instead. The
 * totals go to the file in UNWINDER_TOTALS. */
#define UNW_LOCAL_ONLY
#include "base/kernel/system.h"
#include "unwind/unwind.h"

#include <dlfcn.h>
#include <libunwind.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/time.h>

enum {
    CAPACITY = 1024
};

typedef int unwinder(void *context, uint64_t *frames);

static unwinder *chosen;
static int (*get_stack_trace)(void **frames, int capacity, int skipped, const void *context);
static struct stack_extent extent;
static struct outer_frames outer;
static long samples, frame_count, whole, different, first_time, second_time;

static int by_nprof(void *context, uint64_t *frames)
{
    struct registers registers;
    struct stack stack = {.frames = frames, .outer = &outer, .capacity = CAPACITY};
    registers_from_context(&registers, context);
    unwind(&registers, &extent, &stack);
    return stack.depth;
}

static int by_unw_step(void *context, uint64_t *frames)
{
    unw_cursor_t cursor;
    int depth = 0;
    unw_init_local2(&cursor, context, UNW_INIT_SIGNAL_FRAME);
    do
        unw_get_reg(&cursor, UNW_REG_IP, &frames[depth++]);
    while (depth < CAPACITY && unw_step(&cursor) > 0);
    return depth;
}

static int by_gperftools(void *context, uint64_t *frames)
{
    return get_stack_trace((void **)frames, CAPACITY, 0, context);
}

static bool is_whole(const uint64_t *frames, int depth)
{
    return depth == CAPACITY || (depth && frames[depth - 1] - getauxval(AT_ENTRY) < 64);
}

static void compare(void *context)
{
    static uint64_t ours[CAPACITY], theirs[CAPACITY];
    int depth = by_nprof(context, ours), their_depth = by_unw_step(context, theirs);
    samples++;
    frame_count += depth;
    whole += is_whole(ours, depth);
    /* Where unw_step loses its way, as in code with no table, it is no standard. */
    if (is_whole(theirs, their_depth) &&
        (depth != their_depth || memcmp(ours, theirs, depth * sizeof *ours) != 0))
        different++;
}

static int64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time_from_timespec(time);
}

static long preemptions(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nivcsw;
}

/* The first walk finds the processor's caches as the program left them, and the second warm. */
static void measure(void *context)
{
    static uint64_t frames[CAPACITY];
    long before = preemptions();
    now();
    int64_t start = now();
    int depth = chosen(context, frames);
    int64_t middle = now();
    chosen(context, frames);
    int64_t end = now(), reading = now() - end;
    if (preemptions() != before)
        return;
    samples++;
    frame_count += depth;
    whole += is_whole(frames, depth);
    first_time += middle - start - reading;
    second_time += end - middle - reading;
}

static void on_tick(int number, siginfo_t *details, void *context)
{
    (void)number, (void)details;
    int saved_errno = errno;
    (chosen ? measure : compare)(context);
    errno = saved_errno;
}

__attribute__((constructor)) static void begin(void)
{
    const char *name = getenv("UNWINDER");
    if (!name)
        abort();
    unwind_init();
    stack_extent_init(&extent);
    if (name[0] == '/')
        get_stack_trace = dlsym(dlopen(name, RTLD_NOW), "ProfilerGetStackTrace");
    chosen = get_stack_trace                 ? by_gperftools
             : strcmp(name, "nprof") == 0    ? by_nprof
             : strcmp(name, "unw_step") == 0 ? by_unw_step
                                             : NULL;
    struct sigaction action = {.sa_sigaction = on_tick, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigaction(SIGPROF, &action, NULL);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
}

__attribute__((destructor)) static void end(void)
{
    signal(SIGPROF, SIG_IGN);
    FILE *file = fopen(getenv("UNWINDER_TOTALS"), "w");
    fprintf(file, "%ld %ld %ld %ld %ld %ld\n", samples, frame_count, whole, different, first_time,
            second_time);
    fclose(file);
}
