#include "unwind/guess/return_address.h"

#include "base/hot.h"
#include "unwind/guess/function_code.h"
#include "unwind/guess/runtimes.h"

HOT_DATA uintptr_t coroutine_return;

void return_address_init(void)
{
    coroutine_return = coroutine_return_address();
}

static bool is_after_call(struct stack_reader *code, uintptr_t address, uintptr_t *target)
{
    *target = 0;
    return stack_reader_allows(code, address - LONGEST_CALL) && follows_call(address, target);
}

bool is_return_address(uintptr_t address, uintptr_t *target)
{
    struct stack_reader reader = {0};
    return is_after_call(&reader, address, target);
}

bool is_signal_return(const struct registers *registers)
{
    struct stack_reader reader = {0};
    uintptr_t code = registers->values[REGISTER_PC];
    return stack_reader_admit(&reader, code) &&
           stack_reader_admit(&reader, code + SIGNAL_RETURN_SIZE - sizeof code) &&
           signal_frame_context(registers);
}

static bool is_planted(struct stack_reader *code, uintptr_t address)
{
    return is_interpreter_return(code, address) || is_goroutine_exit(code, address) ||
           address == coroutine_return;
}

bool is_caller_address(struct stack_reader *code, uintptr_t address)
{
    uintptr_t target;
    return is_after_call(code, address, &target) || is_planted(code, address);
}

bool can_return_to(struct stack_reader *code, uintptr_t pc, const struct registers *caller)
{
    uintptr_t address = caller->values[REGISTER_PC], target;
    if (!is_after_call(code, address, &target))
        return is_planted(code, address) || is_signal_return(caller);
    if (is_interpreter_inner_call(code, address, target))
        return false;
    /* If the call was to a function that cannot have jumped here, this is that function's return
     * address, and taking it would leave out a frame. */
    struct function_code called, own;
    if (!target || !function_code_find(target, &called))
        return true;
    if (!function_code_find(pc, &own))
        own = (struct function_code){.start = pc};
    return function_code_reach(target, &own) != REACH_NEVER;
}
