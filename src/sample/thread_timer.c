#include "sample/thread_timer.h"

#include "base/events.h"
#include "base/hot.h"
#include "format/attach_protocol.h"
#include "sample/cpu/user_clock.h"
#include "sample/thread_status.h"

#include <sys/resource.h>

/* How the kernel numbers the CPU clocks of a thread, in include/linux/posix-timers.h. */
enum clock_kind {
    USER_AND_SYSTEM_TICKS = 0,
    USER_TICKS = 1,
    SCHEDULED_TIME = 2
};
enum {
    PER_THREAD = 4
};

/* Each timer holds a place in RLIMIT_SIGPENDING, which all of a user's processes share. With none
 * left, the host's timers fail, and setuid reaches only the calling thread. So we take a small
 * share, and look at what others hold where the limit is low, or now and then. */
enum {
    SHARE_OF_QUEUE = 8,
    LOW_QUEUE_LIMIT = 4096,
    TIMERS_BETWEEN_LOOKS = 64
};

static _Atomic rlim_t timer_count;

static bool queue_has_room(const struct thread *thread)
{
    struct rlimit limit = {.rlim_cur = RLIM_INFINITY};
    system_call(SYS_prlimit64, 0, RLIMIT_SIGPENDING, NULL, &limit);
    rlim_t count = timer_count + 1;
    if (count > limit.rlim_cur / SHARE_OF_QUEUE)
        return false;
    return (limit.rlim_cur >= LOW_QUEUE_LIMIT && count % TIMERS_BETWEEN_LOOKS) ||
           thread_status_number(thread->id, "SigQ", 10) < limit.rlim_cur / 2;
}

static clockid_t thread_clock_id(pid_t id, enum clock_kind kind)
{
    return (clockid_t)(~(unsigned)id << 3 | PER_THREAD | kind);
}

int64_t thread_cpu_time(const struct thread *thread)
{
    return time_now(thread_clock_id(thread->id, SCHEDULED_TIME));
}

HOT struct tick_times thread_tick_times(pid_t id)
{
    int64_t user = time_now(thread_clock_id(id, USER_TICKS));
    return (struct tick_times){user, time_now(thread_clock_id(id, USER_AND_SYSTEM_TICKS)) - user};
}

int64_t kernel_tick(void)
{
    struct timespec resolution = {0};
    system_call(SYS_clock_getres, CLOCK_MONOTONIC_COARSE, &resolution);
    return time_from_timespec(resolution);
}

static void set(const struct thread *thread, int64_t first, int64_t interval)
{
    struct itimerspec setting = {time_to_timespec(interval), time_to_timespec(first)};
    if (thread->clock.has_timer)
        system_call(SYS_timer_settime, thread->clock.timer, 0, &setting, NULL);
}

void thread_timer_create(struct thread *thread, int signal_number, int64_t delay)
{
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID,
        .sigev_signo = signal_number,
        .sigev_value.sival_ptr = (void *)((uintptr_t)thread | SAMPLE_TIMER_MARK),
        ._sigev_un._tid = thread->id,
    };
    /* A count of ticks would end a delay with the first, however early that came. */
    enum clock_kind kind = user_clock_is_needed  ? USER_TICKS
                           : delay == EVERY_TICK ? USER_AND_SYSTEM_TICKS
                                                 : SCHEDULED_TIME;
    thread->clock.delayed_signal = kind == SCHEDULED_TIME ? signal_number : 0;
    thread->clock.has_timer =
        queue_has_room(thread) && system_call(SYS_timer_create, thread_clock_id(thread->id, kind),
                                              &event, &thread->clock.timer) == 0;
    timer_count += thread->clock.has_timer;
    set(thread, delay, EVERY_TICK);
}

void thread_timer_set(struct thread *thread, int64_t interval)
{
    if (thread->clock.has_timer && thread->clock.delayed_signal) {
        thread_timer_delete(thread);
        thread_timer_create(thread, thread->clock.delayed_signal, EVERY_TICK);
    }
    set(thread, interval, interval);
}

void thread_timer_delete(struct thread *thread)
{
    if (thread->clock.has_timer)
        system_call(SYS_timer_delete, thread->clock.timer);
    timer_count -= thread->clock.has_timer;
    thread->clock.has_timer = false;
}

HOT struct thread *thread_timer_sender(const siginfo_t *details)
{
    uintptr_t value = (uintptr_t)details->si_value.sival_ptr;
    if (details->si_code != SI_TIMER || (value & SAMPLE_TIMER_MARK_MASK) != SAMPLE_TIMER_MARK)
        return NULL;
    return (struct thread *)(value & ~SAMPLE_TIMER_MARK_MASK);
}

static void after_fork(void)
{
    timer_count = 0;
}

ON_PROCESS_EVENTS(.after_fork = after_fork);
