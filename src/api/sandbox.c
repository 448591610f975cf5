#include "api/sandbox.h"

#include "api/lifecycle.h"
#include "base/memory.h"
#include "base/process.h"
#include "base/system.h"

#include <linux/seccomp.h>
#include <string.h>

/* What sampling and writing need. Not perf_event_open, which is never tried under a filter. */
static const int NEEDED_CALLS[] = {
    SYS_clock_getres,
    SYS_clock_gettime,
    SYS_close,
    SYS_fcntl,
    SYS_flock,
    SYS_fstat,
    SYS_ftruncate,
    SYS_futex,
    SYS_getcwd,
    SYS_getdents64,
    SYS_getpid,
    SYS_gettid,
    SYS_madvise,
    SYS_mmap,
    SYS_mremap,
    SYS_munmap,
    SYS_newfstatat,
    SYS_openat,
    SYS_ppoll,
    SYS_prctl,
    SYS_pread64,
    SYS_prlimit64,
    SYS_pwrite64,
    SYS_read,
    SYS_readlinkat,
    SYS_rt_sigaction,
    SYS_rt_sigprocmask,
    SYS_rt_sigreturn,
    SYS_rt_sigtimedwait,
    SYS_sigaltstack,
    SYS_timer_create,
    SYS_timer_delete,
    SYS_timer_settime,
    SYS_unlinkat,
    SYS_write,
    SYS_rt_sigqueueinfo,
    SYS_rt_tgsigqueueinfo,
};

/* What the filter's accumulator may hold on reaching an instruction; several bits if several paths
 * lead there. We know the call and the architecture, and take any argument to be possible. */
enum {
    HOLDS_CALL = 1,
    HOLDS_ARCHITECTURE = 2,
    HOLDS_ANYTHING = 4
};

static bool is_harmless(const struct sock_filter *verdict)
{
    uint32_t action = verdict->k & SECCOMP_RET_ACTION_FULL;
    return BPF_RVAL(verdict->code) == BPF_K &&
           (action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG ||
            action == SECCOMP_RET_ERRNO);
}

static bool jump_is_taken(const struct sock_filter *jump, uint32_t value)
{
    unsigned test = BPF_OP(jump->code);
    return test == BPF_JEQ   ? value == jump->k
           : test == BPF_JGT ? value > jump->k
           : test == BPF_JGE ? value >= jump->k
                             : (value & jump->k) != 0;
}

static unsigned held_after(const struct sock_filter *instruction, unsigned held)
{
    if (instruction->code == (BPF_LD | BPF_W | BPF_ABS))
        return instruction->k == offsetof(struct seccomp_data, nr)     ? HOLDS_CALL
               : instruction->k == offsetof(struct seccomp_data, arch) ? HOLDS_ARCHITECTURE
                                                                       : HOLDS_ANYTHING;
    unsigned class = BPF_CLASS(instruction->code);
    return class == BPF_LD || class == BPF_ALU || class == BPF_MISC ? HOLDS_ANYTHING : held;
}

/* Jumps only go forward, so one pass finds every instruction that the call can reach. */
static bool may_punish(const struct sock_fprog *program, uint32_t call)
{
    unsigned char reached[BPF_MAXINSNS + UINT8_MAX + 1] = {HOLDS_ANYTHING};
    for (size_t i = 0; i < program->len; i++) {
        const struct sock_filter *instruction = &program->filter[i];
        unsigned held = reached[i], class = BPF_CLASS(instruction->code);
        if (held && class == BPF_RET && !is_harmless(instruction))
            return true;
        if (!held || class == BPF_RET)
            continue;
        unsigned char *next = &reached[i + 1];
        if (class != BPF_JMP) {
            *next |= held_after(instruction, held);
        } else if (BPF_OP(instruction->code) == BPF_JA) {
            next[instruction->k < program->len - i ? instruction->k : 0] |= held;
        } else if (held & HOLDS_ANYTHING || BPF_SRC(instruction->code) != BPF_K) {
            next[instruction->jt] |= held;
            next[instruction->jf] |= held;
        } else {
            next[jump_is_taken(instruction, call) ? instruction->jt : instruction->jf] |=
                held & HOLDS_CALL;
            next[jump_is_taken(instruction, SYSTEM_CALL_ARCHITECTURE) ? instruction->jt
                                                                      : instruction->jf] |=
                held & HOLDS_ARCHITECTURE;
        }
    }
    return false;
}

static bool is_dangerous(const struct sock_fprog *program)
{
    /* The kernel will reject these. */
    if (!memory_is_readable((uintptr_t)program) || !program->len || program->len > BPF_MAXINSNS ||
        !memory_is_readable((uintptr_t)program->filter))
        return false;
    for (size_t i = 0; i < ARRAY_SIZE(NEEDED_CALLS); i++)
        if (may_punish(program, NEEDED_CALLS[i]))
            return true;
    return false;
}

void sandbox_expect(bool is_strict, const struct sock_fprog *program)
{
    if (process_is_ours() && (is_strict || is_dangerous(program)))
        lifecycle_forbid();
}
