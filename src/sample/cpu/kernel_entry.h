/* Tells from a signal's context whether the kernel was working for the thread just before: in a
 * system call, or on a page fault. Signal-safe. */
#pragma once

#include "base/kernel/system.h"
#include "base/memory.h"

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

/* A fault sets the resume flag. */
static inline bool may_have_entered_kernel(const ucontext_t *context)
{
    const greg_t resume_flag = 1 << 16;
    return system_call_has_just_returned(context) ||
           context->uc_mcontext.gregs[REG_EFL] & resume_flag;
}

/* Given the above. Any interrupt in the middle of a repeated instruction sets that flag too. */
static inline bool has_surely_entered_kernel(const ucontext_t *context)
{
    return system_call_has_just_returned(context) ||
           !is_repeated_instruction(system_call_address(context));
}

#else

#define CONTEXT_SHOWS_KERNEL_ENTRY false

static inline bool may_have_entered_kernel(const ucontext_t *context)
{
    (void)context;
    return false;
}

static inline bool has_surely_entered_kernel(const ucontext_t *context)
{
    (void)context;
    return false;
}

#endif
