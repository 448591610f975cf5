/* Tells from a signal's context whether the kernel was working for the thread just before: in a
 * system call, or on a page fault. Signal-safe. */
#pragma once

#include "base/kernel/system.h"
#include "base/memory.h"

enum kernel_entry {
    STAYED_IN_USER_CODE,
    MAY_HAVE_ENTERED_KERNEL,
    ENTERED_KERNEL
};

#ifdef __x86_64__

#define CONTEXT_SHOWS_KERNEL_ENTRY true

/* rep movs or rep stos, with or without a REX prefix. */
static inline bool is_repeated_instruction(uintptr_t address)
{
    const uint8_t *code = (const uint8_t *)address;
    if (!memory_ends_are_readable(address, 3) || code[0] != 0xf3)
        return false;
    uint8_t operation = code[(code[1] & 0xf0) == 0x40 ? 2 : 1] | 1;
    return operation == 0xa5 || operation == 0xab;
}

/* A fault sets the resume flag. So does any interrupt in the middle of a repeated instruction. */
static inline enum kernel_entry kernel_entry_before(const ucontext_t *context)
{
    const greg_t resume_flag = 1 << 16;
    if (system_call_has_just_returned(context))
        return ENTERED_KERNEL;
    if (!(context->uc_mcontext.gregs[REG_EFL] & resume_flag))
        return STAYED_IN_USER_CODE;
    return is_repeated_instruction(system_call_address(context)) ? MAY_HAVE_ENTERED_KERNEL
                                                                 : ENTERED_KERNEL;
}

#else

#define CONTEXT_SHOWS_KERNEL_ENTRY false

static inline enum kernel_entry kernel_entry_before(const ucontext_t *context)
{
    (void)context;
    return STAYED_IN_USER_CODE;
}

#endif
