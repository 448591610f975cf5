/* The system call instruction on x86-64. Include base/system.h instead. */
#pragma once

#include <linux/audit.h>
#include <ucontext.h>

#define SYSTEM_CALL_ARCHITECTURE AUDIT_ARCH_X86_64
#define SYSTEM_CALL_CODE "\x0f\x05"
#define SYSTEM_CALL_SIZE (sizeof SYSTEM_CALL_CODE - 1)

static inline long system_call6(long number, long a, long b, long c, long d, long e, long f)
{
    register long fourth __asm__("r10") = d;
    register long fifth __asm__("r8") = e;
    register long sixth __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(fourth), "r"(fifth), "r"(sixth)
                     : "rcx", "r11", "memory");
    return number;
}

/* The instruction leaves its own end in rcx, and a restart does not change that. */
static inline long system_call_ahead(const ucontext_t *context)
{
    const greg_t *saved = context->uc_mcontext.gregs;
    bool is_rewound = (uintptr_t)saved[REG_RCX] == saved[REG_RIP] + SYSTEM_CALL_SIZE;
    return is_rewound ? saved[REG_RAX] : -1;
}

static inline uintptr_t system_call_address(const ucontext_t *context)
{
    return context->uc_mcontext.gregs[REG_RIP];
}

static inline long system_call_argument(const ucontext_t *context, int index)
{
    const int registers[] = {REG_RDI, REG_RSI, REG_RDX, REG_R10, REG_R8, REG_R9};
    return context->uc_mcontext.gregs[registers[index]];
}

static inline void system_call_skip(ucontext_t *context, long result)
{
    context->uc_mcontext.gregs[REG_RAX] = result;
    context->uc_mcontext.gregs[REG_RIP] += SYSTEM_CALL_SIZE;
}
