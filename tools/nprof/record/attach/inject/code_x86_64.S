/* See stub.h. It is data to nprof, and must be short, since it goes into the padding of a page.
 *
 *   rbx  the control file, or minus an error number     r12, r13  stub_call's start and finish
 *   rbp  the frame on the thread's own stack            r14       lowest descriptor, and signal
 *   r15  the request's offset, and the control file */
#include "record/attach/inject/stub.h"

#include <sys/syscall.h>

#define DATA(member) (stub_end + DATA_##member)(%rip)
#define CALL_KERNEL(name) mov $SYS_##name, %eax; syscall

#ifdef __x86_64__
        .section .rodata
        .globl stub_start, stub_masked, stub_stop, stub_stopped
        .globl stub_load_here, stub_do_nothing, stub_end
        .hidden stub_start, stub_masked, stub_stop, stub_stopped
        .hidden stub_load_here, stub_do_nothing, stub_end
        .balign 16
stub_start:
        mov %rsp, %rbp
        lea 8(%rsp), %rsi
        mov %rsp, %rdx
        mov $2, %edi                    /* SIG_SETMASK */
        mov $8, %r10d
        CALL_KERNEL(rt_sigprocmask)
stub_masked:
        xor %edi, %edi
        mov $STUB_STACK_SIZE + STUB_STATE_SIZE, %esi
        mov $3, %edx                    /* PROT_READ | PROT_WRITE */
        mov $0x22, %r10d                /* MAP_PRIVATE | MAP_ANONYMOUS */
        or $-1, %r8
        xor %r9d, %r9d
        CALL_KERNEL(mmap)
        mov %rax, %rbx
        test %rax, %rax
        js .Lleave
        lea STUB_STACK_SIZE(%rax), %rsp
        or $-1, %eax
        cltd
        fxsave64 (%rsp)
        testb $STUB_HAS_XSAVE, DATA(FEATURES)
        jz 1f
        xsave64 (%rsp)
1:      call *DATA(ERRNO_LOCATION)
        push %rax
        push (%rax)

        lea DATA(NAME), %rdi
        mov $1, %esi                    /* MFD_CLOEXEC */
        mov $319, %eax                  /* memfd_create, which old headers lack */
        syscall
        mov %rax, %rbx
        mov %r14, %rdx
        shr $32, %rdx
        jz 2f
        mov %ebx, %edi
        mov $1030, %esi                 /* F_DUPFD_CLOEXEC */
        CALL_KERNEL(fcntl)
        test %eax, %eax
        js 2f
        mov %eax, %ebx
        CALL_KERNEL(close)
2:      test %ebx, %ebx
        js .Lrestore
        call stub_stop

        or %rbx, %r15
        push %rax
        push %rax
        mov %rsp, %rdi
        xor %esi, %esi
        lea .Lload(%rip), %rdx
        mov %r15, %rcx
        call *%r12
        mov (%rsp), %rdi
        test %eax, %eax
        jnz 3f
        xor %esi, %esi
        call *%r13
        jmp 4f
3:      mov %ebx, %edi
        neg %eax
        movslq %eax, %rbx
        CALL_KERNEL(close)
4:      pop %rax
        pop %rax

.Lrestore:
        pop %rcx
        pop %rax
        mov %ecx, (%rax)
        or $-1, %eax
        cltd
        fxrstor64 (%rsp)
        testb $STUB_HAS_XSAVE, DATA(FEATURES)
        jz 1f
        xrstor64 (%rsp)
1:      lea -STUB_STACK_SIZE(%rsp), %rdi
        mov %rbp, %rsp
        mov $STUB_STACK_SIZE + STUB_STATE_SIZE, %esi
        CALL_KERNEL(munmap)
.Lleave:
        call stub_stop

        mov %rsp, %rsi
        xor %edx, %edx
        mov $2, %edi
        mov $8, %r10d
        CALL_KERNEL(rt_sigprocmask)
        .irp register, rax, rax, r15, r14, r13, r12, r11, r10, r9, r8, rdi, rsi, rbp, rbx, rdx, rcx, rax
        pop %\register
        .endr
        testb $STUB_HAS_SHADOW_STACK, DATA(FEATURES)
        jnz 1f
        popf
        ret $128 + STUB_TIMEOUT_ROOM    /* over the red zone */
1:      popf
        lea 8 + 128 + STUB_TIMEOUT_ROOM(%rsp), %rsp
        jmp *DATA(RESUME)

stub_stop:
        CALL_KERNEL(getpid)
        mov %eax, %edi
        CALL_KERNEL(gettid)
        mov %eax, %esi
        mov %r14d, %edx
        CALL_KERNEL(tgkill)
stub_stopped:
stub_do_nothing:
        ret

/* Takes pthread_create's arguments, in a process that has none. */
stub_load_here:
        mov %rcx, %rdi
/* A thread's routine, whose argument is as r15. It returns 0. */
.Lload:
        endbr64
        push %rbx
        mov %rdi, %rbx
        mov DATA(ENTRY), %rax
        test %rax, %rax
        jnz 1f
        lea DATA(PATH), %rdi
        mov DATA(OPEN_FLAGS), %esi
        call *DATA(OPEN)
        test %rax, %rax
        jz 2f
        mov (%rax), %rax                /* the link_map's l_addr */
        add DATA(ENTRY_OFFSET), %rax
1:      mov %ebx, %edi
        shr $32, %rbx
        mov %ebx, %esi
        pop %rbx
        jmp *%rax

        /* The loader's message takes the place of the library's header. */
2:      lea DATA(PATH), %rsi
        mov DATA(LAST_ERROR), %rax
        test %rax, %rax
        jz 3f
        call *%rax
        mov %rax, %rsi
3:      mov %ebx, %edi
        mov $STUB_MESSAGE_SIZE, %edx
        CALL_KERNEL(write)
        CALL_KERNEL(close)
        xor %eax, %eax
        pop %rbx
        ret
        .balign 8
stub_end:
#endif

        .section .note.GNU-stack, "", %progbits
