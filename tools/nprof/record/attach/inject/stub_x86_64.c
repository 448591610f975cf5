#include "record/attach/inject/stub.h"

#ifdef __x86_64__

#include <cpuid.h>
#include <sys/syscall.h>

/* The stub pops these in order. */
struct frame {
    uint64_t saved_mask, mask;
    uint64_t r15, r14, r13, r12, r11, r10, r9, r8, rdi, rsi, rbp, rbx, rdx, rcx, rax, flags, rip;
};

/* What the kernel would make of an interrupted call if no handler ran. */
static Registers as_resumed(const struct stopped_thread *thread)
{
    enum {
        RESUME_WITH_TIME_LEFT = 516, /* ERESTART_RESTARTBLOCK */
        INSTRUCTION_SIZE = 2
    };
    Registers resumed = thread->registers;
    long result = (long)resumed.rax;
    if (thread->was_waiting && result != -EINTR) {
        resumed.rax = result == -RESUME_WITH_TIME_LEFT ? SYS_restart_syscall : resumed.orig_rax;
        resumed.rip -= INSTRUCTION_SIZE;
    }
    return resumed;
}

static uint64_t find_features(pid_t thread)
{
    unsigned unused, bits = 0;
    __get_cpuid(1, &unused, &unused, &bits, &unused);
    g_autofree char *status = proc_read(thread, "status");
    return (bits & bit_OSXSAVE ? STUB_HAS_XSAVE : 0) |
           (strstr(status, "x86_Thread_features:\tshstk") ? STUB_HAS_SHADOW_STACK : 0);
}

bool stub_prepare(const struct stopped_thread *thread, uint64_t code, const struct stub_call *call,
                  struct stub_data *data, struct stub_visit *visit)
{
    enum {
        DIRECTION_FLAG = 0x400
    };
    Registers r = as_resumed(thread);
    struct frame frame = {0,     call->mask, r.r15, r.r14,    r.r13, r.r12, r.r11,
                          r.r10, r.r9,       r.r8,  r.rdi,    r.rsi, r.rbp, r.rbx,
                          r.rdx, r.rcx,      r.rax, r.eflags, r.rip};
    data->resume = r.rip;
    data->features = find_features(thread->id);
    visit->frame = visit->saved_mask = r.rsp - RED_ZONE - STUB_TIMEOUT_ROOM - sizeof frame;
    visit->contents = g_bytes_new(&frame, sizeof frame);

    r.rip = code;
    r.rsp = visit->frame;
    r.orig_rax = -1;
    r.eflags &= ~DIRECTION_FLAG;
    r.r12 = call->start;
    r.r13 = call->finish;
    r.r14 = (uint64_t)call->lowest_descriptor << 32 | (uint32_t)call->signal;
    r.r15 = (uint64_t)call->request_offset << 32;
    visit->registers = r;
    /* A thread that glibc did not make has no block that points to itself. */
    return r.fs_base && target_word(thread->target, r.fs_base) == r.fs_base;
}

long stub_result(const Registers *registers)
{
    return (long)registers->rbx;
}

bool stub_is_leaving(const Registers *registers, const struct stub_visit *visit)
{
    return registers->rsp + sizeof registers->rip == visit->frame;
}

bool stub_leave(struct stopped_thread *thread, const struct stub_visit *visit G_GNUC_UNUSED)
{
    return stopped_thread_set(thread, &thread->registers);
}

#endif
