#include "unwind/architecture.h"

#if defined(__aarch64__)

#include <signal.h>
#include <stddef.h>
#include <string.h>

_Static_assert(offsetof(ucontext_t, uc_mcontext.pstate) == SIGNAL_CONTEXT_SIZE, "ends with pc");

READS_ANYWHERE void registers_from_context(struct registers *registers, const ucontext_t *context)
{
    memcpy(registers->values, context->uc_mcontext.regs, sizeof context->uc_mcontext.regs);
    registers->values[REGISTER_STACK] = context->uc_mcontext.sp;
    registers->values[REGISTER_PC] = context->uc_mcontext.pc;
    registers->known = REGISTER_BIT(REGISTER_COUNT) - 1;
}

READS_ANYWHERE uintptr_t signal_frame_context(const struct registers *registers)
{
    /* mov x8, SYS_rt_sigreturn; svc 0 */
    static const uint32_t code[] = {0xd2801168, 0xd4000001};
    return memcmp((const void *)registers->values[REGISTER_PC], code, sizeof code) == 0
               ? registers->values[REGISTER_STACK] + sizeof(siginfo_t)
               : 0;
}

READS_ANYWHERE bool follows_call(uintptr_t address, uintptr_t *target)
{
    /* bl, with a signed 26-bit count of instructions; blr, and its forms that authenticate. */
    const uint32_t direct_mask = 0xfc000000, direct = 0x94000000;
    const uint32_t indirect_mask = 0xfefff000, indirect = 0xd63f0000;
    *target = 0;
    if (address % sizeof(uint32_t))
        return false;
    const uint32_t *call = (const uint32_t *)address - 1;
    if ((*call & direct_mask) != direct)
        return (*call & indirect_mask) == indirect;
    *target = (uintptr_t)(call + ((int32_t)(*call << 6) >> 6));
    return true;
}

static void never_runs(void)
{
}

uintptr_t coroutine_return_address(void)
{
    uintptr_t stack[32];
    ucontext_t context = {.uc_stack = {.ss_sp = stack, .ss_size = sizeof stack}};
    makecontext(&context, never_runs, 0);
    return context.uc_mcontext.regs[REGISTER_RETURN];
}

_Static_assert(offsetof(struct registers, known) == 8 * 33, "registers_capture stores there");

__asm__(ASSEMBLY_FUNCTION("registers_capture", "str x18, [x0, 8 * 18]\n"
                                               "stp x19, x20, [x0, 8 * 19]\n"
                                               "stp x21, x22, [x0, 8 * 21]\n"
                                               "stp x23, x24, [x0, 8 * 23]\n"
                                               "stp x25, x26, [x0, 8 * 25]\n"
                                               "stp x27, x28, [x0, 8 * 27]\n"
                                               "stp x29, x30, [x0, 8 * 29]\n"
                                               "mov x1, sp\n"
                                               "stp x1, x30, [x0, 8 * 31]\n"
                                               "mov x1, 0x1fffc0000\n" /* the bits of those */
                                               "str x1, [x0, 8 * 33]\n"
                                               "ret\n"));

__asm__(ASSEMBLY_FUNCTION("call_on_stack", "stp x29, x30, [sp, -16]!\n"
                                           ".cfi_def_cfa_offset 16\n"
                                           ".cfi_offset x29, -16\n"
                                           ".cfi_offset x30, -8\n"
                                           "mov x29, sp\n"
                                           ".cfi_def_cfa_register x29\n"
                                           "mov sp, x2\n"
                                           "blr x1\n"
                                           "mov sp, x29\n"
                                           "ldp x29, x30, [sp], 16\n"
                                           ".cfi_restore x29\n"
                                           ".cfi_restore x30\n"
                                           ".cfi_def_cfa sp, 0\n"
                                           "ret\n"));

#endif
