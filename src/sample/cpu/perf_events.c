#include "sample/cpu/perf_events.h"

#include "base/events.h"
#include "base/file.h"
#include "base/hot.h"
#include "sample/cpu/perf_permission.h"
#include "sample/sampler.h"
#include "signals/signals.h"

#include <linux/perf_event.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>

/* Each event costs the host a mapping, and its user a page of locked memory. io_uring counts those
 * pages against RLIMIT_MEMLOCK, so at ordinary rates we take a small share of that. */
enum {
    MOST_EVENTS = 128,
    SHARE_OF_LOCKED_MEMORY = 8
};
#define ORDINARY_PERIOD (4 * MILLISECOND)

/* A fork waits no longer for a thread that is opening an event: a debugger may have stopped it. */
#define LONGEST_OPENING (200 * MILLISECOND)

HOT_DATA static struct {
    atomic_bool has_been_opened, is_refused;
    atomic_int count, most;
    atomic_int openers, forks;
    struct thread *_Atomic owners[MOST_EVENTS];
} events;

static bool replace_owner(struct thread *old, struct thread *new)
{
    for (size_t i = 0; i < MOST_EVENTS; i++) {
        struct thread *expected = old;
        if (events.owners[i] == old &&
            atomic_compare_exchange_strong(&events.owners[i], &expected, new))
            return true;
    }
    return false;
}

/* A thread that ends by a bare system call keeps its record until the next scan, and glibc gives
 * its storage to a new one. */
static void forget_ended_owner(uintptr_t thread_pointer)
{
    for (size_t i = 0; thread_pointer && i < MOST_EVENTS; i++) {
        struct thread *owner = events.owners[i];
        if (owner && owner->thread_pointer == thread_pointer)
            replace_owner(owner, NULL);
    }
}

RARE static struct thread *owner_by_id(pid_t id)
{
    for (size_t i = 0; i < MOST_EVENTS; i++) {
        struct thread *owner = events.owners[i];
        if (owner && owner->id == id)
            return owner;
    }
    return NULL;
}

HOT struct thread *perf_events_receiver(uintptr_t thread_pointer)
{
    for (size_t i = 0; thread_pointer && i < MOST_EVENTS; i++) {
        struct thread *owner = events.owners[i];
        /* One that is not announced may have ended, and left its storage to the caller. */
        if (owner && owner->thread_pointer == thread_pointer &&
            (owner->is_announced || owner->id == current_thread_id()))
            return owner;
    }
    return owner_by_id(current_thread_id());
}

static int most_events(void)
{
    if (sampler.period < ORDINARY_PERIOD)
        return MOST_EVENTS;
    if (!events.most) {
        struct rlimit limit = {.rlim_cur = RLIM_INFINITY};
        system_call(SYS_prlimit64, 0, RLIMIT_MEMLOCK, NULL, &limit);
        rlim_t share = limit.rlim_cur / getauxval(AT_PAGESZ) / SHARE_OF_LOCKED_MEMORY;
        events.most = share > MOST_EVENTS ? MOST_EVENTS : share ? share : 1;
    }
    return events.most;
}

bool perf_events_are_scarce(void)
{
    return 2 * events.count >= most_events();
}

bool perf_events_are_at_hand(void)
{
    return events.has_been_opened && !events.is_refused && !perf_events_are_scarce();
}

uint64_t perf_events_history(void)
{
    return events.is_refused        ? FORMAT_CLOCK_PERF_REFUSED
           : events.has_been_opened ? FORMAT_CLOCK_PERF
                                    : 0;
}

static bool route_to_thread(int event, pid_t id)
{
    struct f_owner_ex owner = {F_OWNER_TID, id};
    /* Never a real-time signal: if its queue filled up, the kernel would send a fatal SIGIO. */
    return system_call(SYS_fcntl, event, F_SETOWN_EX, &owner) == 0 &&
           system_call(SYS_fcntl, event, F_SETSIG, SIGPROF) == 0 &&
           system_call(SYS_fcntl, event, F_SETFL, O_ASYNC) == 0;
}

static enum perf_outcome open_and_map(struct thread *thread, int64_t interval)
{
    struct perf_event_attr settings = {
        .size = sizeof settings,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = interval,
        .disabled = true,
        .exclude_kernel = true,
        .exclude_hv = true,
    };
    long event = perf_permission_open(&settings, thread->id);
    if (event == -EMFILE || event == -ENFILE || event == -ENOMEM || event == -ESRCH)
        return PERF_SCARCE;
    if (event < 0) {
        events.is_refused = event != -EAGAIN;
        return event == -EAGAIN ? PERF_NOT_NOW : PERF_REFUSED;
    }
    events.has_been_opened = true;
    /* The mapping keeps the event alive without its descriptor, until munmap or exec. */
    if (route_to_thread(event, thread->id))
        thread->clock.perf.page = memory_map_as(getauxval(AT_PAGESZ), PROT_READ, MAP_SHARED, event);
    if (thread->clock.perf.page) {
        events.count++;
        forget_ended_owner(thread->thread_pointer);
        if (!replace_owner(NULL, thread) ||
            system_call(SYS_ioctl, event, PERF_EVENT_IOC_ENABLE, 0) != 0)
            perf_events_close(thread);
    }
    file_close(event);
    return thread->clock.perf.page ? PERF_OPENED : PERF_SCARCE;
}

enum perf_outcome perf_events_open(struct thread *thread, int64_t interval, enum perf_need need)
{
    if (events.is_refused)
        return PERF_REFUSED;
    if (need == PERF_IN_CASE ? perf_events_are_scarce() : events.count >= most_events())
        return PERF_SCARCE;
    /* A child that got the descriptor would keep the event alive, and its signals coming. */
    events.openers++;
    enum perf_outcome outcome = events.forks ? PERF_NOT_NOW : open_and_map(thread, interval);
    events.openers--;
    return outcome;
}

void perf_events_close(struct thread *thread)
{
    if (!thread->clock.perf.page)
        return;
    system_call(SYS_munmap, thread->clock.perf.page, getauxval(AT_PAGESZ));
    replace_owner(thread, NULL);
    events.count--;
    thread->clock.perf.page = NULL;
}

HOT bool perf_events_sent(const siginfo_t *details)
{
    if (!events.has_been_opened || details->si_signo != SIGPROF || details->si_code != POLL_IN)
        return false;
    /* A host that has taken SIGPROF may have a descriptor of its own send it. Ours are closed. */
    return signals_sampling() == SIGPROF ||
           system_call(SYS_fcntl, details->si_fd, F_GETSIG) != SIGPROF;
}

static void before_fork(void)
{
    events.forks++;
    struct timespec moment = time_to_timespec(100 * MICROSECOND);
    for (int64_t waited = 0; events.openers && waited < LONGEST_OPENING; waited += moment.tv_nsec)
        system_call(SYS_ppoll, NULL, 0, &moment);
}

static void after_fork_in_parent(void)
{
    events.forks--;
}

static void after_fork(void)
{
    events.count = events.openers = events.forks = 0;
    for (size_t i = 0; i < MOST_EVENTS; i++)
        events.owners[i] = NULL;
}

ON_PROCESS_EVENTS(.before_fork = before_fork, .after_fork_in_parent = after_fork_in_parent,
                  .after_fork = after_fork);
