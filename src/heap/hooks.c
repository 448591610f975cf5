#include "heap/hooks.h"

#include "base/events.h"
#include "base/hot.h"
#include "base/kernel/system.h"
#include "base/lock.h"
#include "heap/allocators/arrow.h"
#include "heap/allocators/linked.h"
#include "heap/allocators/python.h"
#include "heap/wrappers.h"
#include "process/rebind.h"

#include <gnu/libc-version.h>
#include <string.h>

/* No signal handler takes it, so signals are not blocked. */
static struct lock lock;
static unsigned users;
static bool is_listed;

LARGE static struct rebinding rebindings[WRAPPER_COUNT * ARRAY_SIZE(heap_wrappers[0].names)];
static size_t rebinding_count;
static const void *skipped;

static void list_wrapper(const struct wrapper *wrapper, const void *allocator)
{
    struct definition found =
        rebind_find(wrapper->names[0], wrapper->group == WRAPS_EXTENSION ? allocator : NULL);
    bool is_suitable = wrapper->group == WRAPS_LIBSTDCXX
                           ? !skipped && strstr(found.object, "/libstdc++.so.")
                           : found.object[0];
    void *function = is_suitable ? found.function : NULL;
    *wrapper->original = function;
    for (size_t i = 0; function && i < ARRAY_SIZE(wrapper->names) && wrapper->names[i]; i++)
        if (rebind_find(wrapper->names[i], i ? function : NULL).function == function)
            rebindings[rebinding_count++] =
                (struct rebinding){wrapper->names[i], function, wrapper->function};
}

static void list_rebindings(void)
{
    struct definition allocator = rebind_find("malloc", NULL);
    /* The program calls one that it holds directly, and wrapping the libraries' calls alone would
     * show leaks that are none. */
    bool sees_malloc = allocator.object[0] && linked_allocator_state() == LINKED_NONE;
    /* jemalloc gets its memory from mmap, and tcmalloc's valloc calls its memalign. glibc's own
     * calls, as in strdup, are on the host's behalf. */
    if (sees_malloc && allocator.function != rebind_find("malloc", gnu_get_libc_version()).function)
        skipped = allocator.function;
    rebinding_count = 0;
    for (const struct wrapper *each = heap_wrappers; each < heap_wrappers + WRAPPER_COUNT; each++)
        if (sees_malloc || each->group == WRAPS_MAPPING)
            list_wrapper(each, allocator.function);
    is_listed = true;
}

bool heap_hooks_acquire(void)
{
    python_allocator_find();
    HOLD(&lock);
    if (!users++) {
        linked_allocator_hook();
        if (!is_listed)
            list_rebindings();
        rebind(rebindings, rebinding_count, skipped);
        arrow_pools_hook();
    }
    /* Python may have been loaded since the first. */
    bool sees_malloc = linked_allocator_state() != LINKED_OPAQUE;
    python_allocator_hook(sees_malloc);
    return sees_malloc;
}

void heap_hooks_release(void)
{
    HOLD(&lock);
    if (--users)
        return;
    python_allocator_unhook();
    arrow_pools_unhook();
    linked_allocator_unhook();
    LARGE static struct rebinding reversed[ARRAY_SIZE(rebindings)];
    for (size_t i = 0; i < rebinding_count; i++)
        reversed[i] = (struct rebinding){rebindings[i].name, rebindings[i].replacement,
                                         rebindings[i].original};
    rebind(reversed, rebinding_count, NULL);
}

static void after_fork(void)
{
    lock_reset(&lock);
}

ON_PROCESS_EVENTS(.after_fork = after_fork);
