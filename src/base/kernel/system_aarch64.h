/* The system call instruction on AArch64. Include base/kernel/system.h instead. */
#pragma once

#include <linux/audit.h>
#include <ucontext.h>

#define SYSTEM_CALL_ARCHITECTURE AUDIT_ARCH_AARCH64
#define SYSTEM_CALL_CODE "\x01\x00\x00\xd4"
#define SYSTEM_CALL_SIZE (sizeof SYSTEM_CALL_CODE - 1)

static inline long system_call6(long number, long a, long b, long c, long d, long e, long f)
{
    register long call __asm__("x8") = number;
    register long first __asm__("x0") = a;
    register long second __asm__("x1") = b;
    register long third __asm__("x2") = c;
    register long fourth __asm__("x3") = d;
    register long fifth __asm__("x4") = e;
    register long sixth __asm__("x5") = f;
    __asm__ volatile("svc 0"
                     : "+r"(first)
                     : "r"(call), "r"(second), "r"(third), "r"(fourth), "r"(fifth), "r"(sixth)
                     : "memory");
    return first;
}

/* A restart leaves no trace in the registers. */
static inline long system_call_ahead(const ucontext_t *context)
{
    return (long)context->uc_mcontext.regs[8];
}

static inline uintptr_t system_call_address(const ucontext_t *context)
{
    return context->uc_mcontext.pc;
}

static inline long system_call_argument(const ucontext_t *context, int index)
{
    return (long)context->uc_mcontext.regs[index];
}

/* No call can be made again, since its result has replaced its first argument. */
static inline bool system_call_has_just_failed(const ucontext_t *context, int error)
{
    (void)context;
    (void)error;
    return false;
}

static inline void system_call_forget(ucontext_t *context)
{
    (void)context;
}

#define SYSTEM_CALL_SEQUENCE_SIZE SYSTEM_CALL_SIZE
static inline long system_call_behind(const ucontext_t *context)
{
    (void)context;
    return -1;
}

static inline void system_call_repeat(ucontext_t *context, long number)
{
    (void)context;
    (void)number;
}

static inline void system_call_skip(ucontext_t *context, long result)
{
    context->uc_mcontext.regs[0] = result;
    context->uc_mcontext.pc += SYSTEM_CALL_SIZE;
}
