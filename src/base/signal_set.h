/* Sets of signals as the kernel keeps them, one bit each, and the true masks and queues of threads.
 * All of it is signal-safe. */
#pragma once

#include "base/kernel/system.h"

#include <signal.h>
#include <string.h>

typedef uint64_t signal_set;
#define ALL_SIGNALS UINT64_MAX
enum {
    LAST_SIGNAL = 64
};

/* Signals 32 and 33, which glibc keeps for itself and lets no program block or handle. */
#define GLIBC_SIGNALS (UINT64_C(3) << 31)

static inline signal_set signal_bit(int number)
{
    return UINT64_C(1) << (number - 1);
}

static inline signal_set signal_set_load(const sigset_t *from)
{
    signal_set set;
    memcpy(&set, from, sizeof set);
    return set;
}

static inline void signal_set_store(sigset_t *into, signal_set set)
{
    memcpy(into, &set, sizeof set);
}

/* Returns the mask from before. */
static inline signal_set signal_mask_change(int how, signal_set set)
{
    signal_set previous = 0;
    system_call(SYS_rt_sigprocmask, how, &set, &previous, sizeof set);
    return previous;
}

void signal_mask_restore(const signal_set *mask);

/* Whether the instruction at `address` is in that function, where pending signals arrive. */
bool signal_mask_is_restored_at(uintptr_t address);

/* Blocks every signal to the end of the enclosing block, and then sets the mask to `saved`. */
#define BLOCK_SIGNALS(saved)                                                                       \
    __attribute__((cleanup(signal_mask_restore), unused)) signal_set saved =                       \
        signal_mask_change(SIG_SETMASK, ALL_SIGNALS)

/* Takes one pending signal of the set, which must be blocked. Returns its number, or less than 1.
 */
static inline int signal_take_pending(signal_set set, siginfo_t *details)
{
    struct timespec no_wait = {0};
    return system_call(SYS_rt_sigtimedwait, &set, details, &no_wait, sizeof set);
}

/* Sends a signal with these details to a thread of this process. Returns 0, or minus the error. */
static inline long signal_queue(pid_t thread, int number, const siginfo_t *details)
{
    return system_call(SYS_rt_tgsigqueueinfo, current_process_id(), thread, number, details);
}

static inline bool is_signal_handler(sighandler_t action)
{
    return action != SIG_DFL && action != SIG_IGN;
}
