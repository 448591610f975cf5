#include "record/attach/inject/stub.h"

#ifdef __aarch64__

#include <linux/futex.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

/* No register is free for a last jump, so without a tracer the stub leaves by sigreturn. This is as
 * much of a signal frame as the kernel reads. */
struct frame {
    siginfo_t unused;
    uint64_t flags, link;
    stack_t stack;
    uint64_t saved_mask, mask, more_masks[14];
    _Alignas(16) uint64_t fault_address;
    Registers registers;
    _Alignas(16) struct fpsimd_context vectors;
    _Alignas(16) struct _aarch64_ctx last;
};

static bool get_set(pid_t thread, long kind, void *into, size_t size)
{
    return ptrace(PTRACE_GETREGSET, thread, kind, &(struct iovec){into, size}) == 0;
}

/* A system call discards it, and so would ours. */
static bool has_scalable_state(pid_t thread)
{
    enum {
        SCALABLE_REGISTERS = 0x405, /* NT_ARM_SVE */
        ARE_LIVE = 1
    };
    struct {
        uint32_t size, most_size;
        uint16_t length, most_length, flags, reserved;
    } header;
    return get_set(thread, SCALABLE_REGISTERS, &header, sizeof header) && header.flags & ARE_LIVE;
}

/* The kernel has stepped back to the call, but it would choose restart_syscall only later. */
static bool resumes_with_time_left(const struct stopped_thread *thread)
{
    const uint64_t *arguments = thread->call.arguments;
    long number = thread->call.number;
    return thread->was_waiting &&
           (number == SYS_nanosleep ||
            (number == SYS_clock_nanosleep && !(arguments[1] & TIMER_ABSTIME)) ||
            (number == SYS_futex && (arguments[1] & FUTEX_CMD_MASK) == FUTEX_WAIT && arguments[3]));
}

bool stub_prepare(const struct stopped_thread *thread, uint64_t code, const struct stub_call *call,
                  struct stub_data *data G_GNUC_UNUSED, struct stub_visit *visit)
{
    enum {
        BRANCH_TYPE = 3 << 10
    };
    struct user_fpsimd_struct vectors;
    uint64_t thread_pointer = 0;
    if (!get_set(thread->id, NT_PRFPREG, &vectors, sizeof vectors) ||
        !get_set(thread->id, NT_ARM_TLS, &thread_pointer, sizeof thread_pointer) ||
        !thread_pointer || (!thread->was_waiting && has_scalable_state(thread->id)))
        return false;
    struct frame frame = {
        .stack.ss_flags = -1, /* invalid, so that the alternate stack stays as it is */
        .mask = call->mask,
        .registers = thread->registers,
        .vectors = {{FPSIMD_MAGIC, sizeof frame.vectors}, vectors.fpsr, vectors.fpcr},
    };
    memcpy(frame.vectors.vregs, vectors.vregs, sizeof vectors.vregs);
    if (resumes_with_time_left(thread))
        frame.registers.regs[CALL_NUMBER_REGISTER] = SYS_restart_syscall;

    Registers r = thread->registers;
    r.sp = visit->frame = (r.sp - STUB_TIMEOUT_ROOM - sizeof frame) & -UINT64_C(16);
    r.pc = code;
    r.pstate &= ~(uint64_t)BRANCH_TYPE;
    r.regs[21] = call->start;
    r.regs[22] = call->finish;
    r.regs[23] = (uint64_t)call->lowest_descriptor << 32 | (uint32_t)call->signal;
    r.regs[24] = (uint64_t)call->request_offset << 32;
    r.regs[25] = visit->saved_mask = visit->frame + offsetof(struct frame, saved_mask);
    visit->registers = r;
    visit->contents = g_bytes_new(&frame, sizeof frame);
    return true;
}

long stub_result(const Registers *registers)
{
    return (long)registers->regs[19];
}

bool stub_is_leaving(const Registers *registers, const struct stub_visit *visit)
{
    return registers->sp == visit->frame;
}

bool stub_leave(struct stopped_thread *thread, const struct stub_visit *visit)
{
    const struct frame *frame = g_bytes_get_data(visit->contents, NULL);
    struct user_fpsimd_struct vectors = {.fpsr = frame->vectors.fpsr, .fpcr = frame->vectors.fpcr};
    memcpy(vectors.vregs, frame->vectors.vregs, sizeof vectors.vregs);
    thread->registers = frame->registers;
    return ptrace(PTRACE_SETREGSET, thread->id, NT_PRFPREG,
                  &(struct iovec){&vectors, sizeof vectors}) == 0 &&
           stopped_thread_set(thread, &thread->registers);
}

#endif
