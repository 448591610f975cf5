/* See stub.h. It is data to nprof, and must be short, since it goes into the padding of a page.
 *
 *   x19  the control file, or minus an error number     x21, x22  stub_call's start and finish
 *   x20  the frame on the thread's own stack            x23       lowest descriptor, and signal
 *   x24  the request's offset, and the control file     x25       the masks in the frame
 *   x26  where errno is                                 x27       its value */
#include "record/attach/inject/stub.h"

#include <sys/syscall.h>

#define DATA(member) (stub_end + DATA_##member)
#define CALL_KERNEL(name) mov x8, SYS_##name; svc 0

#ifdef __aarch64__
        .section .rodata
        .globl stub_start, stub_masked, stub_stop, stub_stopped
        .globl stub_load_here, stub_do_nothing, stub_end
        .hidden stub_start, stub_masked, stub_stop, stub_stopped
        .hidden stub_load_here, stub_do_nothing, stub_end
        .balign 16
stub_start:
        mov x20, sp
        mov x0, 2                       /* SIG_SETMASK */
        add x1, x25, 8
        mov x2, x25
        mov x3, 8
        CALL_KERNEL(rt_sigprocmask)
stub_masked:
        mov x0, 0
        mov x1, STUB_STACK_SIZE
        mov x2, 3                       /* PROT_READ | PROT_WRITE */
        mov x3, 0x22                    /* MAP_PRIVATE | MAP_ANONYMOUS */
        mov x4, -1
        mov x5, 0
        CALL_KERNEL(mmap)
        mov x19, x0
        tbnz x0, 63, .Lleave
        add sp, x0, STUB_STACK_SIZE
        ldr x16, DATA(ERRNO_LOCATION)
        blr x16
        mov x26, x0
        ldr w27, [x26]

        adr x0, DATA(NAME)
        mov x1, 1                       /* MFD_CLOEXEC */
        mov x8, 279                     /* memfd_create, which old headers lack */
        svc 0
        mov x19, x0
        tbnz x0, 63, .Lrestore
        lsr x2, x23, 32
        cbz x2, 1f
        mov x1, 1030                    /* F_DUPFD_CLOEXEC */
        CALL_KERNEL(fcntl)
        tbnz x0, 63, 1f
        mov x1, x19
        mov x19, x0
        mov x0, x1
        CALL_KERNEL(close)
1:      bl stub_stop

        sub sp, sp, 16
        mov x0, sp
        mov x1, 0
        adr x2, .Lload
        orr x3, x24, x19
        blr x21
        cbnz w0, 2f
        ldr x0, [sp]
        mov x1, 0
        blr x22
        b 3f
2:      mov w1, w0
        mov x0, x19
        neg x19, x1
        CALL_KERNEL(close)
3:      add sp, sp, 16

.Lrestore:
        str w27, [x26]
        sub x0, sp, STUB_STACK_SIZE
        mov sp, x20
        mov x1, STUB_STACK_SIZE
        CALL_KERNEL(munmap)
.Lleave:
        bl stub_stop
        CALL_KERNEL(rt_sigreturn)

stub_stop:
        CALL_KERNEL(gettid)
        mov x1, x0
        CALL_KERNEL(getpid)
        mov w2, w23
        CALL_KERNEL(tgkill)
stub_stopped:
        ret

stub_do_nothing:
        hint 34                         /* bti c */
        ret

/* Takes pthread_create's arguments, in a process that has none. */
stub_load_here:
        hint 34
        mov x0, x3
/* A thread's routine, whose argument is as x24. It returns 0. */
.Lload:
        hint 34
        stp x19, x30, [sp, -16]!
        mov x19, x0
        ldr x16, DATA(ENTRY)
        cbnz x16, 1f
        adr x0, DATA(PATH)
        ldr x1, DATA(OPEN_FLAGS)
        ldr x16, DATA(OPEN)
        blr x16
        cbz x0, 2f
        ldr x16, [x0]                   /* the link_map's l_addr */
        ldr x1, DATA(ENTRY_OFFSET)
        add x16, x16, x1
1:      mov w0, w19
        lsr x1, x19, 32
        ldp x19, x30, [sp], 16
        br x16

        /* The loader's message takes the place of the library's header. */
2:      adr x0, DATA(PATH)
        ldr x16, DATA(LAST_ERROR)
        cbz x16, 3f
        blr x16
3:      mov x1, x0
        mov w0, w19
        mov x2, STUB_MESSAGE_SIZE
        CALL_KERNEL(write)
        mov w0, w19
        CALL_KERNEL(close)
        mov x0, 0
        ldp x19, x30, [sp], 16
        ret
        .balign 8
stub_end:
#endif

        .section .note.GNU-stack, "", %progbits
