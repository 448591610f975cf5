#include "unwind/guess.h"

/* A function with no frame is short; a frame pointer further up than this is some other value. */
enum {
    MAX_FRAMELESS_CODE = 4096,
    MAX_FRAME_SIZE = 1 << 20
};

bool is_return_address(uintptr_t address, uintptr_t *target)
{
    struct stack_reader reader = {0};
    return stack_reader_admit(&reader, address - LONGEST_CALL) && follows_call(address, target);
}

bool is_signal_return(const struct registers *registers)
{
    struct stack_reader reader = {0};
    uintptr_t code = registers->values[REGISTER_PC];
    return stack_reader_admit(&reader, code) &&
           stack_reader_admit(&reader, code + SIGNAL_RETURN_SIZE - sizeof code) &&
           signal_frame_context(registers);
}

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

static bool follow_frame_pointer(struct registers *registers, struct stack_reader *reader)
{
    uintptr_t *values = registers->values, frame = values[REGISTER_FRAME], outer, caller, called;
    if (!(registers->known & REGISTER_BIT(REGISTER_FRAME)) || frame % sizeof frame != 0 ||
        frame - values[REGISTER_STACK] >= MAX_FRAME_SIZE || !stack_read(reader, frame, &outer) ||
        !stack_read(reader, frame + sizeof frame, &caller) ||
        !is_return_address(return_address_strip(caller), &called))
        return false;
    values[REGISTER_PC] = return_address_strip(caller);
    values[REGISTER_STACK] = frame + 2 * sizeof frame;
    values[REGISTER_FRAME] = outer;
    /* If the stack pointer is not known, its value is a lower bound. */
    registers->known = REGISTER_BIT(REGISTER_PC) | REGISTER_BIT(REGISTER_FRAME) |
                       (FRAME_RECORD_ENDS_FRAME ? REGISTER_BIT(REGISTER_STACK) : 0);
    return true;
}

bool guess_step(struct registers *registers, struct stack_reader *reader, bool is_leaf)
{
    return (is_leaf && leave_frameless_function(registers, reader)) ||
           follow_frame_pointer(registers, reader);
}
