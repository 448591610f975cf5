/* System calls and clocks without libc's wrappers, which set errno, act on a pending thread
 * cancellation, and may have been replaced by the host or by us. All of it is signal-safe. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <sys/types.h>
#include <time.h>

/* Each of these also describes the call that an interrupted thread may be about to repeat.
 * system_call_ahead gives its number, which means something only if SYSTEM_CALL_CODE stands at
 * system_call_address. system_call_skip makes the thread go on as if the call had returned. */
#if defined(__x86_64__)
#include "base/kernel/system_x86_64.h"
#elif defined(__aarch64__)
#include "base/kernel/system_aarch64.h"
#else
#error "nprof does not support this architecture"
#endif

/* Set for a call that the host's seccomp filter would punish; it then fails without being made. */
enum {
    SYSTEM_CALL_LIMIT = 512
};
extern __attribute__((visibility("hidden"))) _Atomic bool system_call_is_refused[SYSTEM_CALL_LIMIT];

/* system_call(SYS_read, file, buffer, size) returns the result, or minus the error number.
 * A call that is new to the library also goes into the list in process/filter.c. */
#define system_call(...) SYSTEM_CALL(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYSTEM_CALL(number, a, b, c, d, e, f, ...)                                                 \
    (system_call_is_refused[number]                                                                \
         ? -EPERM                                                                                  \
         : system_call6(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f)))

/* Any other model of thread-local storage may allocate on first use. This one draws on a small
 * reserve of the loader's, which may be nearly used up by the time that Python loads us: so keep
 * these variables few and small. */
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

/* Times are in nanoseconds. */
#define MICROSECOND INT64_C(1000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)

static inline int64_t time_from_timespec(struct timespec time)
{
    return time.tv_sec * SECOND + time.tv_nsec;
}

static inline struct timespec time_to_timespec(int64_t time)
{
    return (struct timespec){time / SECOND, time % SECOND};
}

/* Returns a negative number if the clock cannot be read, as when its thread has ended. */
static inline int64_t time_now(clockid_t clock)
{
    struct timespec now = {0};
    return system_call(SYS_clock_gettime, clock, &now) < 0 ? -1 : time_from_timespec(now);
}

/* The monotonic clock as of the last tick. It goes through the vDSO, with no system call. For a
 * finer one the vDSO would read the processor's counter, which faults after PR_SET_TSC. */
static inline int64_t time_coarse(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return time_from_timespec(now);
}

static inline pid_t current_process_id(void)
{
    return system_call(SYS_getpid);
}

static inline pid_t current_thread_id(void)
{
    return system_call(SYS_gettid);
}
