/* ProfilerGetStackTrace, of <gperftools/profiler.h>. Signal-safe, and reentrant. */
#include "base/hot.h"
#include "base/kernel/system.h"
#include "base/libc/next.h"
#include "base/lock.h"
#include "sample/gather.h"
#include "unwind/objects.h"

#include <gperftools/profiler.h>

enum {
    HISTORY_COUNT = 16
};

/* What earlier calls have learned of a thread's stack; it is too large to be THREAD_LOCAL. The lock
 * is only ever tried, so signals need not be blocked. */
LARGE static struct history {
    struct lock lock;
    uint32_t serial; /* of the thread that used it last */
    struct stack_extent extent;
    struct outer_frames outer;
} histories[HISTORY_COUNT];

/* Returns NULL if it is in use. */
static struct history *take_history(void)
{
    static _Atomic uint32_t last_serial;
    static THREAD_LOCAL uint32_t serial; /* unlike an id, it is not soon used again */
    while (!serial)
        serial = ++last_serial;
    struct history *history = &histories[serial % HISTORY_COUNT];
    if (!lock_try(&history->lock))
        return NULL;
    if (history->serial != serial)
        stack_extent_init(&history->extent);
    history->serial = serial;
    return history;
}

EXPORT int ProfilerGetStackTrace(void **result, int max_depth, int skip_count, const void *context)
{
    (void)context;
    if (max_depth <= 0 || skip_count < 0 || skip_count > MAX_STACK_DEPTH)
        return 0;
    if (!objects_count())
        objects_init();           /* no profile has started yet */
    int skipped = 1 + skip_count; /* and this function */
    uint64_t frames[skipped + (max_depth < MAX_STACK_DEPTH ? max_depth : MAX_STACK_DEPTH)];
    struct history *history = take_history();
    struct stack stack = {.frames = frames,
                          .outer = history ? &history->outer : NULL,
                          .capacity = ARRAY_SIZE(frames),
                          .wants_process_addresses = true};
    struct registers registers;
    registers_capture(&registers);
    unwind(&registers, history ? &history->extent : NULL, &stack);
    if (history)
        lock_release(&history->lock);
    int depth = (int)stack.depth > skipped ? (int)stack.depth - skipped : 0;
    copy_bytes(result, frames + skipped, depth * sizeof *frames);
    return depth;
}
