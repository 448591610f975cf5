#include "record/attach/inject/rseq.h"

#include <sys/syscall.h>
#include <unistd.h>

/* From linux/ptrace.h and linux/rseq.h, for older headers. */
enum {
    GET_RSEQ_CONFIGURATION = 0x420f,
    RSEQ_CS_OFFSET = 8 /* in struct rseq */
};

struct critical_section {
    uint32_t version, flags;
    uint64_t start_ip, post_commit_offset, abort_ip;
};

void abort_critical_section(struct stopped_thread *thread)
{
    uint64_t area = 0; /* the configuration starts with the address of the thread's struct rseq */
    syscall(SYS_ptrace, GET_RSEQ_CONFIGURATION, thread->id, sizeof area, &area);
    uint64_t current = area ? target_word(thread->target, area + RSEQ_CS_OFFSET) : 0;
    unsigned long long *pc = machine_pc(&thread->registers);
    struct critical_section section;
    if (current && target_read(thread->target, current, &section, sizeof section) &&
        *pc - section.start_ip < section.post_commit_offset)
        *pc = section.abort_ip;
}
