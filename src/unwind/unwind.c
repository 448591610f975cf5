#include "unwind/unwind.h"

#include "base/hash.h"
#include "unwind/frame_search.h"
#include "unwind/guess.h"
#include "unwind/libunwind_step.h"
#include "unwind/table_rule.h"

#include <stdatomic.h>

/* 512 KB, of which only the pages in use are resident. A compiler's profile has about 20,000
 * distinct return addresses. Most stacks move among a few objects: program, libc, a library. */
enum {
    CACHE_BITS = 15,
    REMEMBERED_PLACEMENTS = 4
};

/* `check` is the address XOR the rule, so an entry torn by two writers matches nothing. */
static struct cache_entry {
    _Atomic uint64_t check, rule;
} cache[1 << CACHE_BITS];

static uintptr_t coroutine_return;

struct walk {
    struct registers registers;
    struct stack_reader reader;
    struct placement placements[REMEMBERED_PLACEMENTS];
    unsigned placements_found;
    /* Simple rules restore only the registers that ordinary frames need. For the rare frame that
     * needs another, the walk starts over with libunwind alone. */
    bool restores_every_register;
};

const char *unwind_init(void)
{
    coroutine_return = coroutine_return_address();
    objects_init();
    return libunwind_load();
}

void unwind_after_fork(void)
{
    objects_after_fork();
    libunwind_after_fork();
}

static const struct placement *place(struct walk *walk, uintptr_t address)
{
    for (int i = 0; i < REMEMBERED_PLACEMENTS; i++)
        if (address - walk->placements[i].start < walk->placements[i].size)
            return &walk->placements[i];
    struct placement *next = &walk->placements[walk->placements_found % REMEMBERED_PLACEMENTS];
    if (!objects_place(address, next))
        return NULL;
    walk->placements_found++;
    return next;
}

static union rule find_rule(const struct placement *placement, uintptr_t address, bool is_caller)
{
    uint64_t key = address + placement->shift;
    struct cache_entry *entry = &cache[key * HASH_MULTIPLIER >> (64 - CACHE_BITS)];
    union rule rule = {.word = atomic_load_explicit(&entry->rule, memory_order_relaxed)};
    if ((atomic_load_explicit(&entry->check, memory_order_relaxed) ^ rule.word) == key)
        return rule;

    rule = table_rule(placement, address);
    /* Any instruction can be a leaf, and few are twice: they must not push out the callers. */
    if (is_caller || !atomic_load_explicit(&entry->check, memory_order_relaxed)) {
        atomic_store_explicit(&entry->rule, rule.word, memory_order_relaxed);
        atomic_store_explicit(&entry->check, key ^ rule.word, memory_order_relaxed);
    }
    return rule;
}

static bool restore(struct walk *walk, int number, uintptr_t frame, unsigned slot)
{
    if (!slot)
        return true;
    walk->registers.known |= REGISTER_BIT(number);
    return stack_read(&walk->reader, frame - slot * sizeof frame, &walk->registers.values[number]);
}

static enum step_result simple_step(struct walk *walk, union rule rule)
{
    struct registers *registers = &walk->registers;
    uintptr_t *values = registers->values;
    bool returns_by_register = !rule.return_slot;
    /* After a guess, only the frame pointer tells where this frame is: it leads to its record. */
    if (!FRAME_RECORD_ENDS_FRAME && !(registers->known & REGISTER_BIT(REGISTER_STACK)) &&
        rule.frame_slot == rule.return_slot + 1) {
        rule.base = REGISTER_FRAME;
        rule.offset = rule.frame_slot * sizeof(uintptr_t);
        registers->known |= REGISTER_BIT(REGISTER_STACK);
    }
    if (!(registers->known & REGISTER_BIT(rule.base)) ||
        (returns_by_register && !(registers->known & REGISTER_BIT(REGISTER_RETURN))))
        return STEP_NEEDS_REGISTER;

    uintptr_t frame = values[rule.base] + rule.offset, caller = values[REGISTER_RETURN];
    if (frame < values[REGISTER_STACK] + !returns_by_register ||
        (!returns_by_register &&
         !stack_read(&walk->reader, frame - rule.return_slot * sizeof frame, &caller)) ||
        !restore(walk, REGISTER_FRAME, frame, rule.frame_slot) ||
        !restore(walk, REGISTER_SPARE, frame, rule.spare_slot))
        return STEP_FAILED;
    values[REGISTER_PC] = return_address_strip(caller);
    values[REGISTER_STACK] = frame;
    registers->known &= REGISTER_BIT(REGISTER_PC) | REGISTER_BIT(REGISTER_STACK) |
                        REGISTER_BIT(REGISTER_FRAME) | REGISTER_BIT(REGISTER_SPARE);
    return STEP_DONE;
}

static void find_frame_pointer(struct walk *walk, const struct placement *placement,
                               uintptr_t address, union rule rule)
{
    uintptr_t *values = walk->registers.values;
    values[REGISTER_FRAME] =
        frame_search(placement, address, rule, values[REGISTER_STACK], &walk->reader);
    if (values[REGISTER_FRAME])
        walk->registers.known |= REGISTER_BIT(REGISTER_FRAME);
}

static bool leave_signal_handler(struct walk *walk)
{
    uintptr_t context = signal_frame_context(&walk->registers);
    if (!context || !stack_reader_admit(&walk->reader, context) ||
        !stack_reader_admit(&walk->reader, context + SIGNAL_CONTEXT_SIZE))
        return false;
    registers_from_context(&walk->registers, (const ucontext_t *)context);
    return true;
}

static enum format_cut walk_frames(struct walk *walk, struct stack *stack)
{
    uintptr_t *values = walk->registers.values, target;
    const struct placement *placement = NULL;
    bool is_caller = false;
    for (stack->depth = 0; values[REGISTER_PC] || !stack->depth;) {
        if (stack->depth == stack->capacity)
            return FORMAT_CUT_DEPTH;
        /* A call may be its function's last instruction, so look a caller up by the byte before. */
        bool starts_coroutine = values[REGISTER_PC] == coroutine_return;
        uintptr_t address = values[REGISTER_PC] - (is_caller && !starts_coroutine);
        uintptr_t stack_pointer = values[REGISTER_STACK];
        if (!placement || address - placement->start >= placement->size)
            placement = place(walk, address);
        union rule rule = placement ? find_rule(placement, address, is_caller)
                                    : (union rule){.kind = RULE_NO_TABLE};
        if (rule.kind == RULE_NO_TABLE && is_caller &&
            !is_return_address(values[REGISTER_PC], &target)) {
            if (!is_signal_return(&walk->registers))
                return FORMAT_CUT_BAD_FRAME;
            rule.kind = RULE_SIGNAL_FRAME;
        }

        if (stack->stack_pointers)
            stack->stack_pointers[stack->depth] = stack_pointer;
        uintptr_t shown = stack->wants_process_addresses ? address
                          : placement                    ? address + placement->shift
                                                         : objects_outside_address(address);
        stack->frames[stack->depth] = shown + (stack->depth > 0);
        stack->depth++;

        enum step_result result = STEP_DONE;
        if (rule.kind == RULE_OUTERMOST || starts_coroutine)
            return FORMAT_CUT_NONE;
        if (!(walk->registers.known & REGISTER_BIT(REGISTER_FRAME)) && rule.kind == RULE_SIMPLE &&
            rule.base == REGISTER_FRAME)
            find_frame_pointer(walk, placement, address, rule);
        if (rule.kind == RULE_SIMPLE && !walk->restores_every_register)
            result = simple_step(walk, rule);
        else if (rule.kind == RULE_SIGNAL_FRAME && leave_signal_handler(walk))
            result = STEP_DONE;
        else if (rule.kind != RULE_NO_TABLE)
            result = libunwind_step(placement, address, &walk->registers, &walk->reader);
        else if (!guess_step(&walk->registers, !is_caller))
            return FORMAT_CUT_NO_TABLE;
        if (result != STEP_DONE)
            return result == STEP_OUTERMOST        ? FORMAT_CUT_NONE
                   : result == STEP_NEEDS_REGISTER ? FORMAT_CUT_REGISTER
                                                   : FORMAT_CUT_BAD_FRAME;
        /* A wrong table can lead back to the same frame for ever. */
        if (is_caller && values[REGISTER_STACK] == stack_pointer)
            return FORMAT_CUT_BAD_FRAME;
        is_caller = rule.kind != RULE_SIGNAL_FRAME;
    }
    return FORMAT_CUT_NONE;
}

void unwind(const struct registers *start, struct stack_extent *extent, struct stack *stack)
{
    struct walk walk = {.registers = *start};
    stack_reader_init(&walk.reader, extent, start->values[REGISTER_STACK]);
    stack->cut = walk_frames(&walk, stack);
    if (stack->cut == FORMAT_CUT_REGISTER) {
        walk.registers = *start;
        walk.restores_every_register = true;
        stack->cut = walk_frames(&walk, stack);
    }
}
