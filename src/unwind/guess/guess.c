#include "unwind/guess/guess.h"

#include "base/hot.h"
#include "unwind/emulate/emulate.h"
#include "unwind/file/file_tables.h"
#include "unwind/guess/return_address.h"
#include "unwind/guess/runtimes.h"
#include "unwind/objects.h"
#include "unwind/rule_cache.h"

enum {
    /* A function with no frame is short; a frame pointer further up than this is another value. */
    MAX_FRAMELESS_CODE = 4096,
    MAX_FRAME_SIZE = 1 << 20,
    /* Unrolled kernels have a few thousand instructions between two branches. */
    MOST_STEPS_IN_FRAME = 16 * 1024,
    MOST_STEPS_IN_WALK = 4 * MOST_STEPS_IN_FRAME,
    HINT_COUNT = 4096
};

/* By return address, what emulation found: a frame of a fixed size, or that the frame pointer does
 * as well. Code may be replaced, so where a hint leads is checked like any guess. */
LARGE static struct rule_cache_entry hints[HINT_COUNT];

static bool leave_frameless_function(struct registers *registers, struct stack_reader *reader)
{
    uintptr_t *values = registers->values, caller = values[REGISTER_RETURN], called;
    if (HAS_LINK_REGISTER ? !(registers->known & REGISTER_BIT(REGISTER_RETURN))
                          : !stack_read(reader, values[REGISTER_STACK], &caller))
        return false;
    /* A return address between the callee's start and here is left from a call that has ended. */
    caller = return_address_strip(caller);
    if (!is_return_address(caller, &called) || values[REGISTER_PC] - called >= MAX_FRAMELESS_CODE ||
        (caller > called && caller <= values[REGISTER_PC]))
        return false;
    values[REGISTER_PC] = caller;
    values[REGISTER_STACK] += HAS_LINK_REGISTER ? 0 : sizeof caller;
    return true;
}

static enum emulation_result emulate(struct guesser *guesser, struct registers *registers,
                                     bool is_caller, union rule *rule)
{
    int left = MOST_STEPS_IN_WALK - guesser->steps;
    int allowed = left < MOST_STEPS_IN_FRAME ? left : MOST_STEPS_IN_FRAME;
    struct emulation emulation = {.stack = &guesser->stack,
                                  .code = &guesser->code,

                                  .steps_left = allowed};
    enum emulation_result result = emulate_to_return(&emulation, registers, is_caller);
    guesser->steps += allowed - emulation.steps_left;
    *rule = emulation.rule;
    return result;
}

static bool is_generated(uintptr_t address)
{
    struct placement placement;
    return !objects_place(address, &placement);
}

static bool follow_frame_pointer(struct guesser *guesser, struct registers *registers)
{
    uintptr_t pc = registers->values[REGISTER_PC], frame = registers->values[REGISTER_FRAME];
    struct registers caller = *registers;
    uintptr_t *values = caller.values;
    if (!(registers->known & REGISTER_BIT(REGISTER_FRAME)) || frame % sizeof frame != 0 ||
        frame - values[REGISTER_STACK] >= MAX_FRAME_SIZE ||
        !stack_read(&guesser->stack, frame, &values[REGISTER_FRAME]) ||
        !stack_read(&guesser->stack, frame + sizeof frame, &values[REGISTER_PC]))
        return false;
    values[REGISTER_PC] = return_address_strip(values[REGISTER_PC]);
    values[REGISTER_STACK] = frame + 2 * sizeof frame;
    /* If the stack pointer is not known, its value is a lower bound. */
    caller.known = REGISTER_BIT(REGISTER_PC) | REGISTER_BIT(REGISTER_FRAME) |
                   (FRAME_RECORD_ENDS_FRAME ? REGISTER_BIT(REGISTER_STACK) : 0);
    if (!can_return_to(&guesser->code, pc, &caller))
        return false;
    uintptr_t exact = interpreter_caller_stack(&guesser->stack, frame);
    if (exact && is_generated(pc) && is_generated(values[REGISTER_PC])) {
        values[REGISTER_STACK] = exact;
        caller.known |= REGISTER_BIT(REGISTER_STACK);
    }
    *registers = caller;
    return true;
}

static bool leave_fixed_frame(struct guesser *guesser, struct registers *registers, union rule rule)
{
    struct registers caller = *registers;
    uintptr_t *values = caller.values, cfa = values[REGISTER_STACK] += rule.cfa_offset;
    if (!(caller.known & REGISTER_BIT(REGISTER_STACK)) ||
        !stack_read(&guesser->stack, cfa - rule.return_slot * sizeof cfa, &values[REGISTER_PC]) ||
        (rule.frame_slot &&
         !stack_read(&guesser->stack, cfa - rule.frame_slot * sizeof cfa, &values[REGISTER_FRAME])))
        return false;
    values[REGISTER_PC] = return_address_strip(values[REGISTER_PC]);
    caller.known &= REGISTER_BIT(REGISTER_FRAME);
    caller.known |= REGISTER_BIT(REGISTER_PC) | REGISTER_BIT(REGISTER_STACK) |
                    (rule.frame_slot ? REGISTER_BIT(REGISTER_FRAME) : 0);
    if (!can_return_to(&guesser->code, registers->values[REGISTER_PC], &caller))
        return false;
    *registers = caller;
    return true;
}

static struct rule_cache_entry *hint_for(uintptr_t address)
{
    return &hints[rule_cache_slot(address) % HINT_COUNT];
}

static bool follow_hint(struct guesser *guesser, struct registers *registers)
{
    uintptr_t pc = registers->values[REGISTER_PC];
    union rule rule;
    return rule_cache_read(hint_for(pc), &rule) == pc &&
           (rule.cfa_register == REGISTER_FRAME ? follow_frame_pointer(guesser, registers)
                                                : leave_fixed_frame(guesser, registers, rule));
}

/* A JIT's callee may pop its arguments, but then its caller does not rely on the stack pointer. */
static bool is_as_good(const struct registers *linked, const struct registers *emulated)
{
    return linked->values[REGISTER_PC] == emulated->values[REGISTER_PC] &&
           linked->values[REGISTER_FRAME] == emulated->values[REGISTER_FRAME] &&
           ((linked->known & REGISTER_BIT(REGISTER_STACK) &&
             linked->values[REGISTER_STACK] == emulated->values[REGISTER_STACK]) ||
            is_generated(linked->values[REGISTER_PC]));
}

static enum step_result leave_leaf(struct guesser *guesser, struct registers *registers,
                                   bool may_ask)
{
    union rule rule;
    enum emulation_result result = emulate(guesser, registers, false, &rule);
    if (result == EMULATION_NEEDS_REGISTER && may_ask)
        return STEP_NEEDS_REGISTER;
    return result == EMULATION_RETURNED || leave_frameless_function(registers, &guesser->stack) ||
                   follow_frame_pointer(guesser, registers)
               ? STEP_DONE
               : STEP_NO_TABLE;
}

/* Go's callers all save the frame pointer, but for the few that begin a stack of its scheduler's.
 * Those never return, and what lies above them is old. */
static bool is_go_with_frame_pointer(const struct registers *registers)
{
    struct placement placement;
    return registers->known & REGISTER_BIT(REGISTER_FRAME) &&
           objects_place(registers->values[REGISTER_PC], &placement) && file_is_go(&placement);
}

static enum step_result leave_caller(struct guesser *guesser, struct registers *registers,
                                     bool may_ask)
{
    const union rule by_frame_pointer = {.kind = RULE_SIMPLE, .cfa_register = REGISTER_FRAME};
    uintptr_t pc = registers->values[REGISTER_PC];
    if (may_ask && follow_hint(guesser, registers))
        return STEP_DONE;
    if (is_goroutine_exit(&guesser->code, pc))
        return STEP_OUTERMOST;
    if (is_interpreter_return(&guesser->code, pc))
        return follow_frame_pointer(guesser, registers) ? STEP_DONE : STEP_NO_TABLE;

    struct registers linked = *registers;
    union rule rule;
    enum emulation_result result = emulate(guesser, registers, true, &rule);
    if (result == EMULATION_NEEDS_REGISTER && may_ask)
        return STEP_NEEDS_REGISTER;
    if (result == EMULATION_RETURNED) {
        if (registers->values[REGISTER_FRAME] == linked.values[REGISTER_FRAME] &&
            is_go_with_frame_pointer(&linked))
            return STEP_OUTERMOST;
        if (rule.kind == RULE_SIMPLE)
            rule_cache_write(hint_for(pc), pc, rule);
        else if (follow_frame_pointer(guesser, &linked) && is_as_good(&linked, registers))
            rule_cache_write(hint_for(pc), pc, by_frame_pointer);
        return STEP_DONE;
    }
    if (!follow_frame_pointer(guesser, registers))
        return is_go_with_frame_pointer(registers) ? STEP_OUTERMOST : STEP_NO_TABLE;
    if (guesser->steps < MOST_STEPS_IN_WALK)
        rule_cache_write(hint_for(pc), pc, by_frame_pointer);
    return STEP_DONE;
}

enum step_result guess_step(struct guesser *guesser, struct registers *registers, bool is_caller,
                            bool may_ask)
{
    return is_caller ? leave_caller(guesser, registers, may_ask)
                     : leave_leaf(guesser, registers, may_ask);
}

bool guess_despite_table(struct guesser *guesser, struct registers *registers, bool is_caller)
{
    union rule rule;
    return emulate(guesser, registers, is_caller, &rule) == EMULATION_RETURNED;
}
