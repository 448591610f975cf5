/* Calls hand-written functions of many shapes between two SIGTRAPs. Those whose names begin with
 * `bare` have no unwind table. Old return addresses fill the stack that they use. */
#include "../../support/spin.h"

#include <signal.h>

#define BARE(name, body)                                                                           \
    void name(void (*callback)(void));                                                             \
    __asm__(".text\n.balign 16\n" #name ":\n" body)
#define LOOP "mov $3, %ecx\n 1: dec %ecx\n jnz 1b\n"

BARE(bare_leaf, LOOP "ret\n");

BARE(bare_pushes, "push %rbx\n push %rbp\n push %r12\n xor %ebp, %ebp\n mov %rsp, %rbx\n" LOOP
                  "call *%rdi\n pop %r12\n pop %rbp\n pop %rbx\n ret\n");

/* As OpenBLAS's kernels do. */
BARE(bare_buffer, "sub $24, %rsp\n mov %rbx, (%rsp)\n mov %rbp, 8(%rsp)\n mov %rsp, %rbx\n"
                  "sub $9000, %rsp\n and $-4096, %rsp\n mov $7, %ebp\n" LOOP "call *%rdi\n"
                  "mov %rbx, %rsp\n mov (%rsp), %rbx\n mov 8(%rsp), %rbp\n add $24, %rsp\n ret\n");

/* In a register that the rules of ordinary frames do not restore. */
BARE(bare_r14, "push %r14\n mov %rsp, %r14\n sub $200, %rsp\n and $-64, %rsp\n call *%rdi\n"
               "mov %r14, %rsp\n pop %r14\n ret\n");

/* As OpenSSL's do: the old stack pointer is in the new frame. */
BARE(bare_stored, "mov %rsp, %rax\n push %rbx\n push %rbp\n sub $100, %rsp\n and $-32, %rsp\n"
                  "mov %rax, 40(%rsp)\n xor %ebp, %ebp\n" LOOP "call *%rdi\n mov 40(%rsp), %rsi\n"
                  "mov -16(%rsi), %rbp\n mov -8(%rsi), %rbx\n lea (%rsi), %rsp\n ret\n");

BARE(bare_frame_pointer, "push %rbp\n mov %rsp, %rbp\n sub $64, %rsp\n call *%rdi\n leave\n ret\n");

BARE(bare_subroutine, "call 2f\n ret\n 2: pushf\n" LOOP "popf\n ret\n");

BARE(bare_tail_call, "push %rbx\n" LOOP "pop %rbx\n jmp bare_pushes\n");

/* The way that looks shortest ends in a call that does not return, before another function. */
BARE(bare_check, "sub $24, %rsp\n test %rdi, %rdi\n jz 2f\n call *%rdi\n add $24, %rsp\n ret\n"
                 "2: call abort@PLT\n push %rbx\n pop %rbx\n ret\n");

/* Byte registers whose numbers are those of rsp and rbp, and vectors numbered like rbx. */
BARE(bare_small_registers,
     "push %rbx\n mov %rsp, %rbx\n sub $40, %rsp\n mov $1, %ah\n inc %ch\n"
     "pxor %xmm3, %xmm3\n movq %xmm3, %xmm4\n mov %rbx, %rsp\n pop %rbx\n ret\n");

/* As GMP's do: into the middle of an unrolled loop, by a table. */
BARE(bare_switch,
     "push %rbx\n push $0\n lea 4f(%rip), %rax\n movslq (%rax), %rcx\n add %rcx, %rax\n"
     "jmp *%rax\n 2: nop\n 3: pop %rax\n pop %rbx\n ret\n 4: .long 3b - 4b\n");

/* It points to two of its locals, which lie where a signal handler's arguments would. */
BARE(bare_like_handler,
     "sub $440, %rsp\n lea 8(%rsp), %rdx\n lea 312(%rsp), %rsi\n" LOOP "add $440, %rsp\n ret\n");

BARE(empty_table, ".cfi_startproc\n push $0x123\n push $0x456\n push $0x789\n" LOOP "call *%rdi\n"
                  "add $24, %rsp\n ret\n .cfi_endproc\n");

FRAME static void litter(int depth)
{
    if (depth)
        litter(depth - 1);
    __asm__ volatile("");
}

FRAME static void callback(void)
{
    litter(2);
}

/* GCC's table for such a frame is wrong in its last two instructions. */
FRAME static void realigned(void (*function)(void))
{
    static volatile int size = 100;
    char locals[64] __attribute__((aligned(64))), *more = __builtin_alloca(size);
    function();
    __asm__ volatile("" : : "r"(locals), "r"(more) : "memory");
}

FRAME static void call(void (*shape)(void (*)(void)))
{
    shape(callback);
}

int main(void)
{
    void (*shapes[])(void (*)(void)) = {
        bare_leaf,          bare_pushes,     bare_buffer,    bare_r14,         bare_stored,
        bare_frame_pointer, bare_subroutine, bare_tail_call, bare_check,       bare_small_registers,
        empty_table,        realigned,       bare_switch,    bare_like_handler};
    for (unsigned i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        litter(1500);
        raise(SIGTRAP);
        call(shapes[i]);
        call(shapes[i]);
        raise(SIGTRAP);
    }
}
