#include "unwind/architecture.h"

#if defined(__x86_64__)

#include "base/hot.h"

#include <stddef.h>
#include <string.h>

HOT READS_ANYWHERE void registers_from_context(struct registers *registers,
                                               const ucontext_t *context)
{
    const greg_t *saved = context->uc_mcontext.gregs;
    *registers = (struct registers){
        {saved[REG_RAX], saved[REG_RDX], saved[REG_RCX], saved[REG_RBX], saved[REG_RSI],
         saved[REG_RDI], saved[REG_RBP], saved[REG_RSP], saved[REG_R8], saved[REG_R9],
         saved[REG_R10], saved[REG_R11], saved[REG_R12], saved[REG_R13], saved[REG_R14],
         saved[REG_R15], saved[REG_RIP]},
        REGISTER_BIT(REGISTER_COUNT) - 1,
    };
}

READS_ANYWHERE uintptr_t signal_frame_context(const struct registers *registers)
{
    /* mov $SYS_rt_sigreturn, %rax; syscall */
    static const unsigned char code[] = {0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05};
    const unsigned char *found = (const unsigned char *)registers->values[REGISTER_PC];
    for (size_t i = 0; i < sizeof code; i++)
        if (found[i] != code[i])
            return 0;
    return registers->values[REGISTER_STACK];
}

READS_ANYWHERE bool follows_call(uintptr_t address, uintptr_t *target)
{
    enum {
        DIRECT_CALL = 0xe8,
        DIRECT_CALL_LENGTH = 5,
        INDIRECT_GROUP = 0xff,
        CALL_IN_GROUP = 2
    };
    const unsigned char *end = (const unsigned char *)address;
    *target = 0;
    if (end[-DIRECT_CALL_LENGTH] == DIRECT_CALL) {
        int32_t distance;
        memcpy(&distance, end - sizeof distance, sizeof distance);
        *target = address + distance;
        return true;
    }
    for (int length = 2; length < LONGEST_CALL; length++)
        if (end[-length] == INDIRECT_GROUP && (end[1 - length] >> 3 & 7) == CALL_IN_GROUP)
            return true;
    return false;
}

static void never_runs(void)
{
}

uintptr_t coroutine_return_address(void)
{
    uintptr_t stack[32];
    ucontext_t context = {.uc_stack = {.ss_sp = stack, .ss_size = sizeof stack}};
    makecontext(&context, never_runs, 0);
    return *(const uintptr_t *)context.uc_mcontext.gregs[REG_RSP];
}

_Static_assert(offsetof(struct registers, known) == 8 * 17, "registers_capture stores there");

__asm__(ASSEMBLY_FUNCTION("registers_capture",
                          "mov %rbx, 8 * 3(%rdi)\n"
                          "mov %rbp, 8 * 6(%rdi)\n"
                          "lea 8(%rsp), %rax\n"
                          "mov %rax, 8 * 7(%rdi)\n"
                          "mov %r12, 8 * 12(%rdi)\n"
                          "mov %r13, 8 * 13(%rdi)\n"
                          "mov %r14, 8 * 14(%rdi)\n"
                          "mov %r15, 8 * 15(%rdi)\n"
                          "mov (%rsp), %rax\n"
                          "mov %rax, 8 * 16(%rdi)\n"
                          "movq $0x1f0c8, 8 * 17(%rdi)\n" /* the bits of those */
                          "ret\n"));

__asm__(ASSEMBLY_FUNCTION("call_on_stack", "push %rbp\n"
                                           ".cfi_def_cfa_offset 16\n"
                                           ".cfi_offset %rbp, -16\n"
                                           "mov %rsp, %rbp\n"
                                           ".cfi_def_cfa_register %rbp\n"
                                           "mov %rdx, %rsp\n"
                                           "call *%rsi\n"
                                           "leave\n"
                                           ".cfi_def_cfa %rsp, 8\n"
                                           "ret\n"));

#endif
