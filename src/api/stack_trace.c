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

/* What earlier calls have learned of a thread's stack. The lock is only ever tried, so signals need
 * not be blocked. */
LARGE static struct history {
    struct shared_extent extent;
    struct lock lock;
    struct outer_frames outer;
} histories[HISTORY_COUNT];

/* Returns NULL if it is in use. */
static struct history *take_history(void)
{
    struct history *history = &histories[shared_extent_owner() % HISTORY_COUNT];
    return lock_try(&history->lock) ? history : NULL;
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
    unwind(&registers, history ? shared_extent_take(&history->extent) : NULL, &stack);
    if (history)
        lock_release(&history->lock);
    int depth = (int)stack.depth > skipped ? (int)stack.depth - skipped : 0;
    copy_bytes(result, frames + skipped, depth * sizeof *frames);
    return depth;
}
