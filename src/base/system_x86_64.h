/* The system call instruction on x86-64. Include base/system.h instead. */
#pragma once

#include <linux/audit.h>

#define SYSTEM_CALL_ARCHITECTURE AUDIT_ARCH_X86_64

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
