#include "heap/events.h"

#include "base/events.h"
#include "base/process.h"
#include "heap/allocators/arenas.h"
#include "heap/blocks.h"
#include "heap/countdown.h"
#include "heap/dump/dumps.h"
#include "sample/threads.h"
#include "unwind/objects.h"

#include <errno.h>
#include <sys/prctl.h>

/* Threads share these, so one that we never saw start or end needs no memory of its own. A sample
 * takes about 1% of a thread's time at most, so few are ever in use at once. */
enum {
    SCRATCH_COUNT = 16
};

struct scratch {
    char stack[32 * 1024];
    struct sample_space space;
    char thread_name[THREAD_NAME_SIZE];
    struct shared_extent extent;
};

static struct slot {
    _Alignas(64) struct lock lock;
    struct scratch *scratch;
} slots[SCRATCH_COUNT];

static THREAD_LOCAL struct {
    pid_t id;
    bool is_ignored, saw_block;
} self;
static THREAD_LOCAL const struct caller *outer_caller;

static struct {
    int (*_Atomic test)(void);
    atomic_bool has_come;
} ending;

struct job {
    const struct allocation *allocation;
    const struct caller *caller;
    struct scratch *scratch;
    struct stack_extent *extent;
};

void heap_ignore_thread(void)
{
    self.is_ignored = true;
}

static bool is_recording(void)
{
    return heap_profiles && process_is_ours();
}

/* Releases heap_lock. */
static void finish_change(void)
{
    if (!self.is_ignored)
        arenas_measure_if_due();
    bool is_due = !self.is_ignored && dumps_are_due();
    lock_release(&heap_lock);
    if (is_due)
        dumps_write_due();
}

static void record(const struct allocation *allocation, const struct sample *sample)
{
    lock_acquire(&heap_lock);
    if (allocation->address)
        heap_profiles_add(allocation, sample, countdown_random());
    finish_change();
}

static void take_sample(void *argument)
{
    const struct job *job = argument;
    /* As a leaf's address, one inside the call. Of the other registers, only the loader's lazy
     * binder needs one, and it does not call the allocator. */
    struct registers registers = {.known = REGISTER_BIT(REGISTER_PC) |
                                           REGISTER_BIT(REGISTER_STACK) |
                                           REGISTER_BIT(REGISTER_FRAME)};
    registers.values[REGISTER_PC] = job->caller->return_address - 1;
    registers.values[REGISTER_STACK] = job->caller->stack_pointer;
    registers.values[REGISTER_FRAME] = job->caller->frame_pointer;
    const struct thread *thread = thread_current;
    struct gather_request request = {
        .registers = &registers,
        .extent = job->extent,
        .max_depth = heap_demand.max_depth,
        .is_calling_thread = true,
        .wants_python = heap_demand.wants_python,
        .thread_id = self.id,
        .thread_name = job->scratch->thread_name,
        .labels = thread ? thread->labels : NULL,
    };
    struct sample sample;
    gather_sample(&request, &job->scratch->space, &sample);
    if (sample.thread_name == request.thread_name) /* Python has no name for it */
        system_call(SYS_prctl, PR_GET_NAME, job->scratch->thread_name);
    record(job->allocation, &sample);
}

static struct slot *take_slot(void)
{
    /* The same one each time, if it can be: it holds what is known about the thread. */
    for (int turn = 0; turn < SCRATCH_COUNT; turn++)
        if (lock_try(&slots[(self.id + turn) % SCRATCH_COUNT].lock))
            return &slots[(self.id + turn) % SCRATCH_COUNT];
    struct slot *slot = &slots[self.id % SCRATCH_COUNT];
    lock_acquire(&slot->lock);
    return slot;
}

static void sample_allocation(const struct allocation *allocation, const struct caller *caller)
{
    if (!self.id)
        self.id = current_thread_id();
    struct slot *slot = take_slot();
    if (!slot->scratch)
        slot->scratch = memory_map(sizeof *slot->scratch);
    struct scratch *scratch = slot->scratch;
    if (scratch) {
        /* The extent is found from the thread's own stack. */
        struct job job = {allocation, caller, scratch, shared_extent_take(&scratch->extent)};
        call_on_stack(&job, take_sample, scratch->stack + sizeof scratch->stack);
    } else {
        static const uint64_t frames[] = {FORMAT_LOST_ADDRESS + FORMAT_LOST_SIZE_LIMIT};
        static const struct sample lost = {.frames = frames, .depth = 1, .thread_name = ""};
        record(allocation, &lost);
    }
    lock_release(&slot->lock);
}

void heap_allocated(const struct allocation *allocation, const struct caller *caller)
{
    self.saw_block |= !allocation->is_mapping;
    bool counts = allocation->address && (allocation->sample_bytes || allocation->is_mapping);
    if (self.is_ignored || !(counts || dumps_alarm_has_rung()) || !is_recording())
        return;
    BLOCK_SIGNALS(saved);
    /* No host can block these two, so the call is from libunwind, which we are running. */
    if ((saved & GLIBC_SIGNALS) == GLIBC_SIGNALS)
        return;
    int saved_errno = errno;
    if (counts && allocation->sample_bytes)
        sample_allocation(allocation, outer_caller ? outer_caller : caller);
    else
        record(counts ? allocation : &(struct allocation){0}, NULL);
    errno = saved_errno;
}

void heap_enter_allocator(const struct caller *caller)
{
    outer_caller = caller;
    self.saw_block = false;
}

bool heap_leave_allocator(void)
{
    outer_caller = NULL;
    return self.saw_block;
}

void heap_arena_mapped(uintptr_t start, size_t size, uintptr_t maker)
{
    if (self.is_ignored || !is_recording())
        return;
    BLOCK_SIGNALS(saved);
    int saved_errno = errno;
    maker = objects_profile_address(maker);
    lock_acquire(&heap_lock);
    arenas_add(start, size, maker);
    finish_change();
    errno = saved_errno;
}

void heap_dump_when(int (*is_ending)(void))
{
    ending.has_come = is_ending();
    ending.test = is_ending;
}

static void dump_if_ending(void)
{
    int (*is_ending)(void) = ending.test;
    bool has_come = is_ending && is_ending();
    if (has_come != ending.has_come && atomic_exchange(&ending.has_come, has_come) < has_come)
        dumps_write_before_cleanup();
}

void heap_freed(uintptr_t address, uint64_t last_serial)
{
    if (!blocks_probably_hold(address) || !is_recording())
        return;
    BLOCK_SIGNALS(saved);
    dump_if_ending();
    lock_acquire(&heap_lock);
    heap_profiles_free(address, last_serial);
    finish_change();
}

void heap_unmapped(uintptr_t start, uintptr_t limit, uint64_t last_serial)
{
    if (!is_recording())
        return;
    BLOCK_SIGNALS(saved);
    dump_if_ending();
    lock_acquire(&heap_lock);
    heap_profiles_unmap(start, limit, last_serial);
    finish_change();
}

bool heap_find_mapping(uintptr_t address, enum mapping_use *use)
{
    if (!is_recording())
        return false;
    BLOCK_SIGNALS(saved);
    HOLD(&heap_lock);
    *use = arenas_hold(address) ? MAPPING_OPAQUE_ARENA : MAPPING_PLAIN;
    return heap_profiles_hold_mapping(address);
}

static void after_fork(void)
{
    for (struct slot *slot = slots; slot < slots + SCRATCH_COUNT; slot++)
        lock_reset(&slot->lock);
    self.id = 0;
}

ON_PROCESS_EVENTS(.after_fork = after_fork);
