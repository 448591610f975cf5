#include "unwind/stack_reader.h"

#include "base/hot.h"
#include "base/kernel/system.h"

#include <pthread.h>

extern void *__libc_stack_end;

/* A stack pointer further down than this is taken to be on another stack. The kernel keeps other
 * mappings at least 128 MB below the main stack, which would grow if we probed under it. */
#define MAX_EXTENT ((uintptr_t)64 << 20)

static THREAD_LOCAL int memory_file = -1;

static uintptr_t page_of(uintptr_t address)
{
    return address & -(uintptr_t)SMALL_PAGE;
}

void stack_extent_init(struct stack_extent *extent)
{
    /* pthread_getattr_np allocates, and for the main thread reads /proc. But glibc puts a thread's
     * descriptor at the top of its stack, and only the main stack lies above every descriptor. */
    uintptr_t main_top = (uintptr_t)__libc_stack_end, top = (uintptr_t)pthread_self();
    if (main_top - (uintptr_t)__builtin_frame_address(0) < MAX_EXTENT ||
        current_thread_id() == current_process_id())
        top = main_top;
    *extent = (struct stack_extent){.low = page_of(top), .high = page_of(top) + SMALL_PAGE};
}

uint32_t shared_extent_owner(void)
{
    static _Atomic uint32_t last_serial;
    static THREAD_LOCAL uint32_t serial;
    while (!serial)
        serial = ++last_serial;
    return serial;
}

struct stack_extent *shared_extent_take(struct shared_extent *shared)
{
    uint32_t owner = shared_extent_owner();
    if (shared->owner != owner)
        stack_extent_init(&shared->extent);
    shared->owner = owner;
    return &shared->extent;
}

bool stack_begins_at(uintptr_t stack_pointer)
{
    return (uintptr_t)__libc_stack_end - stack_pointer <= 2 * sizeof stack_pointer;
}

RARE static void extend_down_to(struct stack_extent *extent, uintptr_t address)
{
    if (page_of(address) <= extent->gap || extent->high - address > MAX_EXTENT)
        return;
    for (uintptr_t page = page_of(address); page < extent->low; page += SMALL_PAGE)
        if (!memory_is_readable(page)) {
            extent->gap = page;
            return;
        }
    extent->low = page_of(address);
}

static void trust(struct stack_reader *reader, uintptr_t low, uintptr_t high)
{
    reader->low = low;
    reader->span = high - low - (sizeof(uintptr_t) - 1);
}

HOT void stack_reader_init(struct stack_reader *reader, struct stack_extent *extent,
                           uintptr_t stack_pointer)
{
    *reader = (struct stack_reader){0};
    if (!extent)
        return;
    if (stack_pointer < extent->low)
        extend_down_to(extent, stack_pointer);
    /* Only the part in use: a host may protect pages further down, as guards of its own. */
    if (stack_pointer >= extent->low && stack_pointer < extent->high)
        trust(reader, page_of(stack_pointer), extent->high);
}

bool stack_reader_admit(struct stack_reader *reader, uintptr_t address)
{
    if (!memory_ends_are_readable(address, sizeof(uintptr_t)))
        return false;
    trust(reader, page_of(address), page_of(address + sizeof(uintptr_t) - 1) + SMALL_PAGE);
    return true;
}

void stack_reader_read_through(int memory)
{
    memory_file = memory;
}

bool stack_read_untrusted(struct stack_reader *reader, uintptr_t address, uintptr_t *value)
{
    if (memory_file >= 0)
        return system_call(SYS_pread64, memory_file, value, sizeof *value, address) ==
               sizeof *value;
    if (!stack_reader_admit(reader, address))
        return false;
    *value = stack_word(address);
    return true;
}

size_t code_read(struct stack_reader *reader, uintptr_t address, void *into, size_t size)
{
    const size_t word_size = sizeof(uintptr_t);
    size_t done = 0;
    while (done < size) {
        uintptr_t start = address + done;
        /* A whole word, unless that would reach into the next page. */
        size_t skipped = page_of(start) == page_of(start + word_size - 1) ? 0 : start % word_size;
        if (!stack_reader_allows(reader, start - skipped))
            break;
        uintptr_t word = stack_word(start - skipped) >> 8 * skipped;
        size_t count = word_size - skipped < size - done ? word_size - skipped : size - done;
        if (count == word_size)
            memcpy((char *)into + done, &word, word_size);
        else
            copy_bytes((char *)into + done, &word, count);
        done += count;
    }
    return done;
}
