#include "record/attach/inject/visit.h"

#include "record/attach/inject/memfd.h"
#include "record/attach/inject/rseq.h"
#include "record/attach/inject/samples.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    LONGEST_VISIT = 10 * G_USEC_PER_SEC,
    SET_SIGNAL_MASK = 0x420b, /* PTRACE_SETSIGMASK, since Linux 3.11 */
    /* A thread that changes the user waits for every other to take it, with a lock held. */
    GLIBC_SETXID_SIGNAL = 33
};

static uint64_t signal_bit(int number)
{
    return UINT64_C(1) << (number - 1);
}

/* One that is ignored by default, and that this thread neither handles nor waits for. Failing that
 * SIGURG, which Go and others handle but must be ready to get for no reason. The stub unblocks it,
 * so a SIGCHLD that the program waits for would be lost. */
static int choose_signal(pid_t thread)
{
    static const int numbers[] = {SIGURG, SIGWINCH, SIGCHLD};
    g_autofree char *status = proc_read(thread, "status");
    uint64_t handled = proc_number(status, "SigCgt", 16);
    uint64_t pending = proc_number(status, "SigPnd", 16) | proc_number(status, "ShdPnd", 16);
    uint64_t unfit[] = {handled | pending | proc_number(status, "SigBlk", 16), pending};
    for (size_t i = 0; i < G_N_ELEMENTS(unfit); i++)
        for (size_t n = 0; n < G_N_ELEMENTS(numbers); n++)
            if (!(unfit[i] & signal_bit(numbers[n])))
                return numbers[n];
    return SIGURG;
}

/* The program runs on while the library loads, and may write to a closed stdout, or close all its
 * descriptors and open new ones. So the control file must not keep the lowest free number.
 *
 * The library keeps its descriptors just under the limit. The kernel takes many milliseconds to
 * make room there once a process has two threads, so a lone thread does it before it starts
 * another, and any other stays within the table as it is. */
static int lowest_descriptor(pid_t thread, bool is_only_thread)
{
    enum {
        CEILING = 1024,
        ROOM = 16
    };
    struct rlimit limit = {CEILING, CEILING};
    prlimit(thread, RLIMIT_NOFILE, NULL, &limit);
    g_autofree char *status = proc_read(thread, "status");
    uint64_t size = is_only_thread ? CEILING : MIN(proc_number(status, "FDSize", 10), CEILING);
    return MAX((int)MIN(limit.rlim_cur, size) - ROOM, 0);
}

static struct stub_call plan_call(const struct stopped_thread *thread, const struct visit *visit)
{
    const struct plan *plan = visit->plan;
    int signal = choose_signal(thread->id);
    return (struct stub_call){
        .start = plan->create_thread ?: plan->code + (stub_load_here - stub_start),
        .finish = !plan->create_thread       ? plan->code + (stub_do_nothing - stub_start)
                  : visit->waits_for_library ? plan->join_thread
                                             : plan->detach_thread,
        .request_offset = (uint32_t)g_bytes_get_size(plan->library),
        .lowest_descriptor = lowest_descriptor(thread->id, visit->is_only_thread),
        .signal = signal,
        .mask = ~(signal_bit(signal) | signal_bit(GLIBC_SETXID_SIGNAL)),
    };
}

/* Unlike /proc/ID/mem, this stops at a stack's guard page. */
static bool write_frame(pid_t thread, const struct stub_visit *way)
{
    enum {
        ROOM_FOR_CALL = 16
    };
    size_t size;
    const void *contents = g_bytes_get_data(way->contents, &size);
    struct iovec from[] = {{(char[ROOM_FOR_CALL]){0}, ROOM_FOR_CALL}, {(void *)contents, size}};
    struct iovec to = {(void *)(way->frame - ROOM_FOR_CALL), ROOM_FOR_CALL + size};
    return process_vm_writev(thread, from, 2, &to, 1, 0) == (ssize_t)to.iov_len;
}

static bool write_at(int file, const void *bytes, size_t size, size_t offset)
{
    return pwrite(file, bytes, size, (off_t)offset) == (ssize_t)size;
}

static uint64_t data_address(const struct plan *plan)
{
    return plan->code + (stub_end - stub_start);
}

/* The path goes last. Until it is there, the loader finds nothing to load. */
static int fill_control(struct stopped_thread *thread, struct visit *visit, long number)
{
    g_autofree char *path = g_strdup_printf("%s%ld", visit->request->descriptor_folder, number);
    size_t size;
    const void *library = g_bytes_get_data(visit->plan->library, &size);
    visit->control = open_memfd(thread->id, (int)number, 0, O_RDWR);
    bool is_done =
        visit->control >= 0 && flock(visit->control, LOCK_EX | LOCK_NB) == 0 &&
        write_at(visit->control, library, size, 0) &&
        write_at(visit->control, visit->request, sizeof *visit->request, size) &&
        target_write(thread->target, data_address(visit->plan) + DATA_PATH, path, strlen(path) + 1);
    return is_done ? 0 : errno ?: EIO;
}

static bool set_mask(pid_t thread, uint64_t mask)
{
    return syscall(SYS_ptrace, SET_SIGNAL_MASK, thread, sizeof mask, &mask) == 0;
}

static bool restore_mask(struct stopped_thread *thread, const struct stub_visit *way)
{
    target_drop_cache(thread->target);
    uint64_t mask;
    return target_read(thread->target, way->saved_mask, &mask, sizeof mask) &&
           set_mask(thread->id, mask);
}

/* Has the thread take a pending sample, which `follow` discards, and then repeat its stop. */
static bool unblock_sample(struct stopped_thread *thread, const struct plan *plan, uint64_t mask,
                           Registers registers)
{
    int sample = plan->data.entry ? pending_sample(thread->id) : 0;
    *machine_pc(&registers) = plan->code + (stub_stop - stub_start);
    return sample && set_mask(thread->id, mask & ~signal_bit(sample)) &&
           stopped_thread_set(thread, &registers);
}

static void follow(struct stopped_thread *thread, struct visit *visit, const struct stub_visit *way,
                   const struct stub_call *call)
{
    uint64_t code = visit->plan->code;
    thread->deadline = g_get_monotonic_time() + LONGEST_VISIT;
    Registers now;
    bool has_filled = false;
    for (int signal = 0; ptrace(PTRACE_CONT, thread->id, NULL, (long)signal) == 0;) {
        int event = stopped_thread_await(thread);
        if (!event || !stopped_thread_get(thread, &now))
            break;
        signal = event > UCHAR_MAX ? 0 : event;
        if (signal && visit->plan->data.entry && is_stopped_for_sample(thread->id))
            signal = 0;
        if (signal && *machine_pc(&now) - code < (uint64_t)(stub_masked - stub_start)) {
            /* The program's own signal has come first, and must find the thread where it was. */
            thread->signal = signal;
            stub_leave(thread, way);
            return;
        }
        if (signal != call->signal || *machine_pc(&now) != code + (stub_stopped - stub_start))
            continue;
        /* The stub's signal comes first, so a second one at the same place is the program's. */
        bool is_leaving = stub_is_leaving(&now, way);
        if (has_filled && !is_leaving)
            continue;
        signal = 0;
        long result = stub_result(&now);
        if (!is_leaving) {
            has_filled = true;
            visit->error = fill_control(thread, visit, result);
            continue;
        }
        if (unblock_sample(thread, visit->plan, call->mask, now))
            continue;
        visit->error = result < 0 ? (int)-result : visit->error;
        if (restore_mask(thread, way))
            stub_leave(thread, way);
        return;
    }
    visit->error = visit->control < 0 ? ETIMEDOUT : visit->error;
}

void visit_stub(struct stopped_thread *thread, struct visit *visit)
{
    const struct plan *plan = visit->plan;
    struct stub_call call = plan_call(thread, visit);
    struct stub_data data = plan->data;
    struct stub_visit way = {0};
    abort_critical_section(thread);
    if (stub_prepare(thread, plan->code, &call, &data, &way) && write_frame(thread->id, &way)) {
        if (!target_write(thread->target, plan->code, stub_start, stub_end - stub_start) ||
            !target_write(thread->target, data_address(plan), &data, sizeof data))
            visit->error = errno ?: EIO;
        else if (stopped_thread_set(thread, &way.registers))
            follow(thread, visit, &way, &call);
    }
    g_clear_pointer(&way.contents, g_bytes_unref);
}
