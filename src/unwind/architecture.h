/* What the unwinder needs to know about a processor. Signal-safe unless it says otherwise. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

#if defined(__x86_64__)
#include "unwind/x86_64.h"
#elif defined(__aarch64__)
#include "unwind/aarch64.h"
#endif

struct registers {
    uintptr_t values[REGISTER_COUNT];
    uint64_t known; /* one bit for each */
};

#define HAS_LINK_REGISTER (REGISTER_RETURN != REGISTER_PC)
#define REGISTER_BIT(number) (UINT64_C(1) << (number))

void registers_from_context(struct registers *registers, const ucontext_t *context);

/* Takes the registers as they will be when this call returns. */
void registers_capture(struct registers *registers);

/* If the registers are those of the code that returns from a signal handler, the address of the
 * interrupted context; or else 0. The SIGNAL_RETURN_SIZE bytes of code must be readable. */
enum {
    SIGNAL_RETURN_SIZE = 9
};
uintptr_t signal_frame_context(const struct registers *registers);

/* Whether the instruction that ends at `address` looks like a call. `target` is where a direct call
 * goes, or 0. The LONGEST_CALL bytes before `address` must be readable. */
enum {
    LONGEST_CALL = 8
};
bool follows_call(uintptr_t address, uintptr_t *target);

/* Where a function started by makecontext returns to. Not signal-safe. */
uintptr_t coroutine_return_address(void);

/* Calls function(argument) on the stack that ends at `top`, which is aligned to 16 bytes. */
void call_on_stack(void *argument, void (*function)(void *), void *top);

/* The rest is for the files that implement all this. */

/* For what reads wherever a stack led, which may be where a sanitizer forbids. */
#define READS_ANYWHERE __attribute__((no_sanitize("address", "alignment")))

/* The text of a HOT function, with an unwind table. */
#define ASSEMBLY_FUNCTION(name, body)                                                              \
    ".pushsection nprof_hot, \"ax\", %progbits\n.balign 16\n.globl " name "\n.hidden " name        \
    "\n.type " name ", @function\n" name ":\n.cfi_startproc\n" body ".cfi_endproc\n.size " name    \
    ", . - " name "\n.popsection\n"
