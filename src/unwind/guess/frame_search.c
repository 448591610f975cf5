#include "unwind/guess/frame_search.h"

#include "unwind/guess/function_code.h"
#include "unwind/guess/return_address.h"
#include "unwind/walk.h"

enum {
    FRAME_ALIGNMENT = 16,
    FRAME_RECORD_SIZE = 2 * sizeof(uintptr_t),
    LARGEST_ALIGNMENT = 64 * 1024,
    /* Registers, between the locals and the frame's end. */
    MOST_SAVED_BYTES = 8 * sizeof(uintptr_t),
    LONGEST_SEARCH = 1024 * 1024,
    MOST_TRIALS = 8,
    MOST_SCANS = 256, /* of other functions, for their tail calls */
    TRIAL_DEPTH = 256
};

struct search {
    struct function_code function; /* whose frame is wanted */
    union rule rule;
    struct stack_reader *reader;
    uintptr_t last_target; /* old frames repeat, so the last answer is kept */
    enum reach last_reach;
    int scans;
};

struct candidate {
    uintptr_t cfa, caller;
    uintptr_t saved_frame_pointer; /* where it is */
};

/* Whether `caller` follows a call. `target` is as in follows_call. */
static bool is_caller(uintptr_t caller, uintptr_t *target)
{
    struct placement placement;
    return objects_place(caller, &placement) && is_return_address(caller, target);
}

/* Whether the function is a handler that a signal started, whose frame ends at `cfa`. */
static bool returns_from_signal(uintptr_t cfa, uintptr_t caller)
{
    struct placement placement;
    struct registers registers = {0};
    registers.values[REGISTER_PC] = caller;
    registers.values[REGISTER_STACK] = cfa;
    return objects_place(caller, &placement) && is_signal_return(&registers);
}

static enum reach reach_from(struct search *search, uintptr_t target)
{
    if (target == search->function.start)
        return REACH_SURELY;
    if (target != search->last_target) {
        search->last_target = target;
        search->last_reach = search->scans++ < MOST_SCANS
                                 ? function_code_reach(target, &search->function)
                                 : REACH_NEVER;
    }
    return search->last_reach;
}

/* Old frames can end at the true return address, as if its call had gone to another function.
 * Returns the CFA of the frame that has that address, or 0. */
static uintptr_t find_impostor(const struct search *search, const struct stack *trial)
{
    for (uint32_t i = 1; i < trial->depth; i++) {
        uintptr_t target;
        struct function_code callee;
        if (is_caller(trial->frames[i], &target) && target == search->function.start &&
            function_code_find(trial->frames[i - 1] - 1, &callee) &&
            function_code_reach(target, &callee) == REACH_NEVER)
            return trial->stack_pointers[i];
    }
    return 0;
}

/* Walks on from a supposed frame. An old return address leads through old frames, and then to
 * nothing or to the true frame. Returns the CFA of the frame that the walk bears out, or 0. */
static uintptr_t try_frame(const struct search *search, const struct candidate *candidate,
                           bool is_signal)
{
    struct stack_reader *reader = search->reader;
    uintptr_t cfa = candidate->cfa;
    struct registers registers = {.known = REGISTER_BIT(REGISTER_PC) |
                                           REGISTER_BIT(REGISTER_STACK) |
                                           REGISTER_BIT(REGISTER_FRAME)};
    registers.values[REGISTER_PC] = candidate->caller - !is_signal;
    registers.values[REGISTER_STACK] = cfa;
    stack_read(reader, candidate->saved_frame_pointer, &registers.values[REGISTER_FRAME]);
    uint64_t frames[TRIAL_DEPTH];
    uintptr_t stack_pointers[TRIAL_DEPTH];
    struct stack trial = {.frames = frames,
                          .stack_pointers = stack_pointers,
                          .wants_process_addresses = true,
                          .capacity = TRIAL_DEPTH};
    struct stack_extent extent = {.low = reader->low, .high = reader->low + reader->span};
    struct walk walk;
    walk_start(&walk, &registers, stack_reader_trusts(reader, cfa) ? &extent : NULL, &trial);
    uintptr_t truer = find_impostor(search, &trial);
    bool is_whole = trial.cut == FORMAT_CUT_NONE || trial.cut == FORMAT_CUT_DEPTH;
    return truer ? truer : is_whole ? cfa : 0;
}

/* Reads the frame as if the frame pointer were `pointer`. `caller` is 0 if it cannot be. Returns
 * false at the end of the stack. */
static bool read_candidate(const struct search *search, uintptr_t pointer,
                           struct candidate *candidate)
{
    const union rule rule = search->rule;
    const uintptr_t word = sizeof pointer;
    uintptr_t cfa = pointer + rule.cfa_offset, caller, original;
    if (rule.kind == RULE_SIMPLE) {
        if (!stack_read(search->reader, cfa - rule.return_slot * word, &caller))
            return false;
        *candidate =
            (struct candidate){cfa, return_address_strip(caller), cfa - rule.frame_slot * word};
        return true;
    }
    /* A realigned frame has a copy of its return address, a little below the original. */
    if (!stack_read(search->reader, pointer - rule.cfa_offset, &cfa) ||
        !stack_read(search->reader, pointer + word, &caller))
        return false;
    bool is_copy = cfa - pointer > FRAME_RECORD_SIZE && cfa - pointer <= LARGEST_ALIGNMENT &&
                   stack_read(search->reader, cfa - rule.return_slot * word, &original) &&
                   original == caller;
    *candidate = (struct candidate){cfa, is_copy ? caller : 0, pointer};
    return true;
}

uintptr_t frame_search(uintptr_t address, union rule rule, uintptr_t stack_pointer,
                       struct stack_reader *reader)
{
    struct search search = {.rule = rule, .reader = reader};
    if (!rule.return_slot || !function_code_find(address, &search.function))
        return 0;
    /* Old return addresses may lie anywhere among the locals. */
    uintptr_t locals = function_code_locals(&search.function, address);
    uintptr_t above = rule.kind == RULE_SIMPLE ? rule.cfa_offset : FRAME_RECORD_SIZE;
    uintptr_t lowest = round_up(stack_pointer + locals + above, FRAME_ALIGNMENT) - above;
    /* If no walk is whole, the stack may go on through code with no table. */
    uintptr_t first_found = 0, target;
    int trials = 0;
    struct candidate candidate;
    for (uintptr_t pointer = lowest; pointer - lowest < LONGEST_SEARCH && trials < MOST_TRIALS &&
                                     read_candidate(&search, pointer, &candidate);
         pointer += FRAME_ALIGNMENT) {
        bool is_expected = pointer - lowest <= MOST_SAVED_BYTES;
        bool is_signal = is_expected && returns_from_signal(candidate.cfa, candidate.caller);
        if (!is_signal) {
            if (!is_caller(candidate.caller, &target) ||
                (target &&
                 reach_from(&search, target) < (is_expected ? REACH_PERHAPS : REACH_SURELY)))
                continue;
            if (target == search.function.start && is_expected)
                return pointer;
        }
        uintptr_t found = try_frame(&search, &candidate, is_signal);
        if (found == candidate.cfa)
            return pointer;
        if (found && rule.kind == RULE_SIMPLE)
            return found - rule.cfa_offset;
        first_found = trials++ ? first_found : pointer;
    }
    return first_found;
}
