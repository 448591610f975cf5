/* Stays in the critical section of a restartable sequence, and enters it again after each abort. It
 * traps if it is ever inside without the kernel's knowledge. For x86-64. */
#include <stdio.h>

#if defined(__x86_64__) && __has_include(<sys/rseq.h>)
#include <sys/rseq.h>

int main(void)
{
    puts("ready");
    fflush(stdout);
    __asm__ volatile(".pushsection .data\n"
                     ".balign 32\n"
                     "0: .quad 0, 2f, 3f - 2f, 4f\n"
                     ".popsection\n"
                     "1: lea 0b(%%rip), %%rax\n"
                     "   mov %%rax, %%fs:8(%0)\n"
                     "2: cmpq $0, %%fs:8(%0)\n"
                     "   jne 2b\n"
                     "3: ud2\n"
                     ".long %c1\n"
                     "4: jmp 1b\n"
                     :
                     : "r"(__rseq_offset), "i"(RSEQ_SIG)
                     : "rax", "memory");
}
#endif
