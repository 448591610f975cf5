#include "signals/stolen.h"

#include "base/file.h"
#include "base/hot.h"
#include "base/signal_set.h"
#include "base/text.h"
#include "signals/fallback_signal.h"
#include "signals/signals.h"

#include <sys/wait.h>

enum {
    /* Only a negative code may be sent to another thread. No real one is this low. */
    CODE_SHIFT = 0x10000,
    /* In /proc/self/stat, counted from the state. */
    BLOCKED_FIELD = 29,
    MOST_TRIES = 100
};

/* Linux wakes the thread that made the child, not the main one. */
static bool is_own_child(pid_t child)
{
    siginfo_t state;
    int flags = WEXITED | WSTOPPED | WCONTINUED | WNOHANG | WNOWAIT | __WNOTHREAD | __WALL;
    return system_call(SYS_waitid, P_PID, child, &state, flags, NULL) == 0;
}

static bool is_for_process(const siginfo_t *details)
{
    int number = details->si_signo;
    switch (details->si_code) {
    case SI_USER:
        return number != SIGPIPE && number != SIGXFSZ;
    case SI_QUEUE:
        return details->si_pid != current_process_id();
    case SI_KERNEL:
        return number == SIGINT || number == SIGQUIT || number == SIGTSTP || number == SIGHUP ||
               number == SIGWINCH || number == SIGALRM;
    default:
        return number == SIGCHLD && details->si_code > 0 && !is_own_child(details->si_pid);
    }
}

/* Returns false if it is not known, or the thread has ended. */
static bool read_main_thread_mask(signal_set *blocked)
{
    char line[512];
    const char *field =
        file_read_start("/proc/self/stat", line, sizeof line) ? strrchr(line, ')') : NULL;
    if (!field || field[2] == 'Z')
        return false;
    for (int i = 0; field && i <= BLOCKED_FIELD; i++)
        field = strchr(field + 1, ' ');
    return field && (field++, text_read_number(&field, 10, blocked));
}

/* The file leaves out real-time signals, whose order must be kept anyway. */
static bool main_thread_takes(int number)
{
    signal_set blocked;
    for (int try = 0; try < MOST_TRIES; try++) {
        if (number >= __SIGRTMIN || !read_main_thread_mask(&blocked))
            return false;
        /* Only we can really block this one: the thread is taking a sample of its own. */
        if (!(blocked & signal_bit(number)) || !(blocked & signals_needed()))
            break;
        struct timespec moment = time_to_timespec(200 * MICROSECOND);
        system_call(SYS_ppoll, NULL, 0, &moment);
    }
    return !(blocked & signal_bit(number));
}

RARE bool stolen_signal_return(const siginfo_t *details)
{
    pid_t main_thread = current_process_id();
    int number = details->si_signo;
    if (main_thread == current_thread_id() || !is_for_process(details) ||
        kernel_action_of(number).flags & SA_RESETHAND || !main_thread_takes(number))
        return false;
    siginfo_t shifted = *details;
    shifted.si_code -= CODE_SHIFT;
    return signal_queue(main_thread, number, &shifted) == 0;
}

bool stolen_signal_restore(siginfo_t *details)
{
    bool was_returned = details->si_code < -CODE_SHIFT / 2 && details->si_code > -2 * CODE_SHIFT;
    if (was_returned)
        details->si_code += CODE_SHIFT;
    return was_returned;
}
