#include "unwind/walk.h"

#include "base/hot.h"
#include "unwind/cfi/cfi_rule.h"
#include "unwind/cfi/libunwind_step.h"
#include "unwind/file/file_tables.h"
#include "unwind/guess/guess.h"
#include "unwind/guess/return_address.h"
#include "unwind/outer_frames.h"
#include "unwind/rule_cache.h"

LARGE static struct rule_cache cache;

HOT_DATA static atomic_bool cache_is_resident;

HOT static const struct placement *place(struct walk *walk, uintptr_t address)
{
    for (unsigned i = 0; i < REMEMBERED_PLACEMENTS && i < walk->placements_found; i++)
        if (address - walk->placements[i].start < walk->placements[i].size)
            return &walk->placements[i];
    struct placement *next = &walk->placements[walk->placements_found % REMEMBERED_PLACEMENTS];
    if (!objects_place(address, next))
        return NULL;
    walk->placements_found++;
    return next;
}

/* No table is found while another thread reads those of the object's file. */
static bool is_final(const struct placement *placement, uintptr_t address, union rule rule)
{
    return rule.kind != RULE_NO_TABLE ||
           (file_tables_are_read(placement) && cfi_rule(placement, address).kind == RULE_NO_TABLE);
}

/* Also turns `address` into a profile address. */
static union rule find_rule(struct walk *walk, uintptr_t *address, bool is_caller)
{
    struct rule_cache_entry *entry = &cache.entries[rule_cache_slot(*address)];
    union rule rule;
    uint64_t found = rule_cache_read(entry, &rule);
    if (__builtin_expect(found == (*address | NEVER_UNLOADED) && !(*address & NEVER_UNLOADED),
                         true))
        return rule;

    const struct placement *placement = place(walk, *address);
    if (!placement) {
        *address = objects_outside_address(*address);
        return (union rule){.kind = RULE_NO_TABLE};
    }
    uint64_t key =
        placement->is_never_unloaded ? *address | NEVER_UNLOADED : *address + placement->shift;
    if (found != key)
        rule = cfi_rule(placement, *address);
    /* Any instruction can be a leaf, and few are twice: they must not push out the callers. */
    if (found != key && (is_caller || !found) && is_final(placement, *address, rule))
        rule_cache_write(entry, key, rule);
    *address += placement->shift;
    return rule;
}

static bool restore(struct walk *walk, int number, uintptr_t cfa, unsigned slot)
{
    if (!slot)
        return true;
    walk->registers.known |= REGISTER_BIT(number);
    return stack_read(&walk->reader, cfa - slot * sizeof cfa, &walk->registers.values[number]);
}

static enum step_result simple_step(struct walk *walk, union rule rule)
{
    struct registers *registers = &walk->registers;
    uintptr_t *values = registers->values;
    bool returns_by_register = !rule.return_slot;
    /* After a guess, only the frame pointer tells where this frame is: it leads to its record. */
    if (!FRAME_RECORD_ENDS_FRAME && !(registers->known & REGISTER_BIT(REGISTER_STACK)) &&
        rule.frame_slot == rule.return_slot + 1) {
        rule.cfa_register = REGISTER_FRAME;
        rule.cfa_offset = rule.frame_slot * sizeof(uintptr_t);
        registers->known |= REGISTER_BIT(REGISTER_STACK);
    }
    if (!(registers->known & REGISTER_BIT(rule.cfa_register)) ||
        (returns_by_register && !(registers->known & REGISTER_BIT(REGISTER_RETURN))))
        return STEP_NEEDS_REGISTER;

    uintptr_t cfa = values[rule.cfa_register] + rule.cfa_offset, caller = values[REGISTER_RETURN];
    if (cfa < values[REGISTER_STACK] + !returns_by_register ||
        (!returns_by_register &&
         !stack_read(&walk->reader, cfa - rule.return_slot * sizeof cfa, &caller)) ||
        !restore(walk, REGISTER_FRAME, cfa, rule.frame_slot) ||
        !restore(walk, REGISTER_EXTRA, cfa, rule.extra_slot))
        return STEP_FAILED;
    values[REGISTER_PC] = return_address_strip(caller);
    values[REGISTER_STACK] = cfa;
    registers->known &= REGISTER_BIT(REGISTER_PC) | REGISTER_BIT(REGISTER_STACK) |
                        REGISTER_BIT(REGISTER_FRAME) | REGISTER_BIT(REGISTER_EXTRA);
    return STEP_DONE;
}

static enum step_result realigned_step(struct walk *walk, union rule rule)
{
    uintptr_t *values = walk->registers.values, pointer = values[REGISTER_FRAME], cfa;
    if (!stack_read(&walk->reader, pointer - rule.cfa_offset, &cfa) ||
        !restore(walk, REGISTER_EXTRA, pointer, rule.extra_slot) ||
        !stack_read(&walk->reader, pointer, &pointer))
        return STEP_FAILED;
    /* What is left is a simple rule, once the frame pointer has the CFA. */
    values[REGISTER_FRAME] = cfa;
    enum step_result result = simple_step(
        walk, (union rule){.cfa_register = REGISTER_FRAME, .return_slot = rule.return_slot});
    values[REGISTER_FRAME] = pointer;
    return result;
}

RARE static bool restore_context(struct walk *walk, uintptr_t context)
{
    struct stack_reader reader = walk->reader;
    if (stack_reader_trusts(&reader, context) &&
        stack_reader_trusts(&reader, context + SIGNAL_CONTEXT_SIZE)) {
        registers_from_context(&walk->registers, (const ucontext_t *)context);
        return true;
    }
    /* It may be on a stack that another thread is about to unmap. */
    _Alignas(ucontext_t) uintptr_t copy[SIGNAL_CONTEXT_SIZE / sizeof(uintptr_t)];
    for (size_t i = 0; i < sizeof copy / sizeof *copy; i++)
        if (!stack_read(&reader, context + i * sizeof *copy, &copy[i]))
            return false;
    registers_from_context(&walk->registers, (const ucontext_t *)copy);
    return true;
}

static bool returns_from_signal(struct walk *walk)
{
    /* Nearly always libc's, which then needs no test of its page. */
    static _Atomic uintptr_t known;
    uintptr_t pc = walk->registers.values[REGISTER_PC];
    if (pc == known)
        return true;
    if (!is_signal_return(&walk->registers))
        return false;
    const struct placement *placement = place(walk, pc);
    if (placement && placement->is_never_unloaded)
        known = pc;
    return true;
}

/* When a signal of the host's comes with ours, the kernel has us interrupt its handler before the
 * first instruction. The time was spent where that signal found the thread. */
static void leave_unstarted_handler(struct walk *walk)
{
#ifdef __x86_64__
    const uintptr_t *values = walk->registers.values;
    uintptr_t context = values[REGISTER_THIRD_ARGUMENT];
    if (walk->registers.known != REGISTER_BIT(REGISTER_COUNT) - 1 ||
        context != values[REGISTER_STACK] + sizeof context ||
        values[REGISTER_SECOND_ARGUMENT] != context + KERNEL_CONTEXT_SIZE)
        return;
    /* Any function may have pointers to those places; only a handler returns from a signal. */
    struct registers caller = {.values[REGISTER_STACK] = context};
    stack_reader_init(&walk->reader, NULL, context);
    if (stack_read(&walk->reader, values[REGISTER_STACK], &caller.values[REGISTER_PC]) &&
        is_signal_return(&caller))
        restore_context(walk, context);
#else
    (void)walk;
#endif
}

RARE static enum step_result unusual_step(struct walk *walk, uintptr_t address, union rule rule,
                                          bool is_caller)
{
    /* The loader's first function, which runs the constructors of libraries, has no table. */
    if (rule.kind == RULE_NO_TABLE && stack_begins_at(walk->registers.values[REGISTER_STACK]))
        return STEP_OUTERMOST;
    if (rule.kind == RULE_NO_TABLE)
        return guess_step(&walk->guesser, &walk->registers, is_caller,
                          !walk->restores_every_register);
    if (rule.kind == RULE_REALIGNED && !walk->restores_every_register &&
        walk->registers.known & REGISTER_BIT(REGISTER_FRAME))
        return realigned_step(walk, rule);
    if (rule.kind == RULE_SIGNAL_FRAME && returns_from_signal(walk) &&
        restore_context(walk, signal_frame_context(&walk->registers)))
        return STEP_DONE;
    const struct placement *placement = place(walk, address);
    return placement ? libunwind_step(placement, address, &walk->registers, &walk->reader)
                     : STEP_FAILED;
}

static enum step_result step(struct walk *walk, uintptr_t address, union rule rule, bool is_caller)
{
    if (__builtin_expect(walk->stack->depth == walk->wrong_table_depth, false))
        return guess_despite_table(&walk->guesser, &walk->registers, is_caller) ? STEP_DONE
                                                                                : STEP_FAILED;
    if (rule.kind == RULE_OUTERMOST)
        return STEP_OUTERMOST;
    if (__builtin_expect(!(walk->registers.known & REGISTER_BIT(REGISTER_FRAME)), false) &&
        (rule.kind == RULE_REALIGNED ||
         (rule.kind == RULE_SIMPLE && rule.cfa_register == REGISTER_FRAME))) {
        walk->needs_frame_pointer = true;
        walk->stopped_at.address = address;
        walk->stopped_at.rule = rule;
        return STEP_NEEDS_REGISTER;
    }
    return __builtin_expect(rule.kind == RULE_SIMPLE && !walk->restores_every_register, true)
               ? simple_step(walk, rule)
               : unusual_step(walk, address, rule, is_caller);
}

static void add_frame(const struct stack *stack, uint32_t depth, uintptr_t address,
                      uintptr_t stack_pointer)
{
    stack->frames[depth] = address + (depth > 0);
    if (stack->stack_pointers)
        stack->stack_pointers[depth] = stack_pointer;
}

/* Returns NULL unless the walk is on the thread's own stack. */
static struct outer_frames *checked_outer_frames(struct walk *walk)
{
    const struct stack_extent *extent = walk->extent;
    uintptr_t stack_pointer = walk->registers.values[REGISTER_STACK];
    if (!walk->stack->outer || !extent || stack_pointer < extent->low ||
        walk->reader.low + walk->reader.span + sizeof stack_pointer - 1 != extent->high)
        return NULL;
    if (!walk->outer_is_checked)
        outer_frames_check(walk->stack->outer, extent->high, stack_pointer);
    walk->outer_is_checked = true;
    return walk->stack->outer;
}

/* Does what the loop in walk_frames would, but with everything in registers, for as long as the
 * callers are plain ones: never unloaded, with a simple rule in the cache, on the known stack.
 * Returns whether it has ended the stack, and set its `cut`. */
static bool walk_plain_callers(struct walk *walk, struct stack *stack)
{
    const uint64_t needed =
        REGISTER_BIT(REGISTER_STACK) | REGISTER_BIT(REGISTER_FRAME) | REGISTER_BIT(REGISTER_EXTRA);
    uintptr_t *values = walk->registers.values, pc = values[REGISTER_PC];
    uintptr_t top = values[REGISTER_STACK], frame_pointer = values[REGISTER_FRAME];
    uintptr_t extra = values[REGISTER_EXTRA];
    if ((walk->registers.known & needed) != needed || walk->restores_every_register ||
        walk->wrong_table_depth > stack->depth || !stack_reader_trusts(&walk->reader, top))
        return false;
    const uintptr_t end = walk->reader.low + walk->reader.span, high = end + sizeof end - 1;
    struct outer_frames *outer = checked_outer_frames(walk);
    const struct stack into = *stack;
    uint32_t depth = into.depth;
    bool rest_is_known = false;
    for (union rule rule; depth < into.capacity && pc != coroutine_return; depth++) {
        if ((rest_is_known = outer && outer_frames_reach(outer, high, pc, top, frame_pointer)) ||
            rule_cache_read(&cache.entries[rule_cache_slot(pc - 1)], &rule) !=
                ((pc - 1) ^ NEVER_UNLOADED))
            break;
        if ((rest_is_known = outer && rule.kind == RULE_OUTERMOST))
            outer_frames_restart(outer, high, pc, top);
        if (rule.kind != RULE_SIMPLE || !rule.return_slot || rule.cfa_register == REGISTER_EXTRA)
            break;
        uintptr_t cfa =
            (rule.cfa_register == REGISTER_FRAME ? frame_pointer : top) + rule.cfa_offset;
        uintptr_t room = (cfa - top) / sizeof cfa;
        if (cfa - top >= end - top || rule.return_slot > room || rule.frame_slot > room ||
            rule.extra_slot > room)
            break;
        add_frame(&into, depth, pc - 1, top);
        if (outer)
            outer->walked[depth % MOST_OUTER_FRAMES] = high - top;
        pc = return_address_strip(stack_word(cfa - rule.return_slot * sizeof cfa));
        /* With no slot, these read a word that is then ignored: a branch would be mispredicted. */
        uintptr_t saved_frame = stack_word(cfa - rule.frame_slot * sizeof cfa);
        uintptr_t saved_extra = stack_word(cfa - rule.extra_slot * sizeof cfa);
        frame_pointer = rule.frame_slot ? saved_frame : frame_pointer;
        extra = rule.extra_slot ? saved_extra : extra;
        top = cfa;
    }
    stack->depth = depth;
    if (rest_is_known) {
        outer_frames_finish(outer, high, &cache, stack, into.depth);
        walk->reused = stack->depth - depth;
    }
    if (rest_is_known || depth == into.depth)
        return rest_is_known;
    values[REGISTER_PC] = pc;
    values[REGISTER_STACK] = top;
    values[REGISTER_FRAME] = frame_pointer;
    values[REGISTER_EXTRA] = extra;
    walk->registers.known &= needed | REGISTER_BIT(REGISTER_PC);
    return false;
}

HOT static enum format_cut walk_frames(struct walk *walk, struct stack *stack)
{
    static const unsigned char cuts[] = {
        [STEP_FAILED] = FORMAT_CUT_BAD_FRAME,
        [STEP_NEEDS_REGISTER] = FORMAT_CUT_REGISTER,
        [STEP_NO_TABLE] = FORMAT_CUT_NO_TABLE,
    };
    uintptr_t *values = walk->registers.values;
    while (values[REGISTER_PC] || !stack->depth) {
        bool is_caller = walk->is_caller;
        if (stack->depth == stack->capacity)
            return FORMAT_CUT_DEPTH;
        /* A call may be its function's last instruction, so look a caller up by the byte before. */
        bool starts_coroutine = values[REGISTER_PC] == coroutine_return;
        uintptr_t address = values[REGISTER_PC] - (is_caller && !starts_coroutine), shown = address;
        union rule rule = find_rule(walk, &shown, is_caller);
        if (starts_coroutine) {
            rule.kind = RULE_OUTERMOST;
        } else if (rule.kind == RULE_NO_TABLE && is_caller &&
                   !is_caller_address(&walk->guesser.code, values[REGISTER_PC])) {
            if (!is_signal_return(&walk->registers))
                return FORMAT_CUT_BAD_FRAME;
            rule.kind = RULE_SIGNAL_FRAME;
        }
        uintptr_t stack_pointer = values[REGISTER_STACK];
        if (stack->wants_process_addresses)
            shown = values[REGISTER_PC] - (stack->depth > 0);
        add_frame(stack, stack->depth++, shown, stack_pointer);

        enum step_result result = step(walk, address, rule, is_caller);
        if (result == STEP_OUTERMOST)
            break;
        if (result != STEP_DONE)
            return cuts[result];
        /* A wrong table can lead back to the same frame for ever. */
        if (is_caller && values[REGISTER_STACK] == stack_pointer)
            return FORMAT_CUT_BAD_FRAME;
        walk->is_caller = rule.kind != RULE_SIGNAL_FRAME;
        if (walk->is_caller && walk_plain_callers(walk, stack))
            return stack->cut;
    }
    return FORMAT_CUT_NONE;
}

/* Each step of a walk would wait for the one before; see base/hot.h. */
static void warm_up(const struct stack_extent *extent)
{
    for (int i = 0; extent && i < extent->recent_count; i++)
        warm(&cache.entries[extent->recent_slots[i]], 1);
}

static void note_slots(struct stack_extent *extent, const struct stack *stack, uint32_t count)
{
    extent->recent_count = count < RECENT_SLOTS ? count : RECENT_SLOTS;
    for (int i = 0; i < extent->recent_count; i++)
        extent->recent_slots[i] = rule_cache_slot(stack->frames[i] - 1);
}

static void go_to_start(struct walk *walk)
{
    walk->registers = *walk->start;
    walk->is_caller = false;
    walk->stack->depth = walk->reused = 0;
    leave_unstarted_handler(walk);
    stack_reader_init(&walk->reader, walk->extent, walk->registers.values[REGISTER_STACK]);
}

HOT static void walk_on(struct walk *walk)
{
    struct stack *stack = walk->stack;
    walk->needs_frame_pointer = false;
    while ((stack->cut = walk_frames(walk, stack)) == FORMAT_CUT_REGISTER &&
           !walk->needs_frame_pointer && !walk->restores_every_register) {
        walk->restores_every_register = true;
        go_to_start(walk);
    }
    if (walk->extent)
        note_slots(walk->extent, stack, stack->depth - walk->reused);
}

HOT void walk_start(struct walk *walk, const struct registers *start, struct stack_extent *extent,
                    struct stack *stack)
{
    if (!atomic_load_explicit(&cache_is_resident, memory_order_relaxed)) {
        cache_is_resident = true;
        memory_populate(&cache, sizeof cache);
    }
    warm_up(extent);
    walk->start = start;
    walk->extent = extent;
    walk->stack = stack;
    walk->placements_found = 0;
    walk->guesser = (struct guesser){0};
    walk->restores_every_register = false;
    walk->wrong_table_depth = 0;
    walk->outer_is_checked = false;
    go_to_start(walk);
    walk_on(walk);
}

void walk_resume(struct walk *walk, uintptr_t frame_pointer)
{
    walk->registers.values[REGISTER_FRAME] = frame_pointer;
    walk->registers.known |= REGISTER_BIT(REGISTER_FRAME);
    walk->stack->depth--; /* the frame is added again */
    walk_on(walk);
}

void walk_distrust_last_table(struct walk *walk)
{
    walk->wrong_table_depth = walk->stack->depth;
    go_to_start(walk);
    walk_on(walk);
}
