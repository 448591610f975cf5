#include "record/witness.h"

#include <errno.h>
#include <glib.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* systemd signals the processes of a service one by one, so the witness's turn may be to come. */
#define LONGEST_WAIT (50 * G_TIME_SPAN_MILLISECOND)

/* If nprof has not asked by then, it did not have that signal. */
#define OLDEST_SIGNAL G_TIME_SPAN_SECOND

static const char WITNESS_NAME[] = "signal-witness";

struct received_signal {
    int number;
    pid_t sender;
    int64_t time;
};

/* `pkill nprof` does not reach the command, so it must not reach the witness. */
static void change_name(void)
{
    prctl(PR_SET_NAME, WITNESS_NAME);
    prctl(PR_SET_DUMPABLE, 0); /* hides /proc/PID/exe, which pidof reads */
    g_autofree char *command_line = NULL;
    size_t size;
    if (g_file_get_contents("/proc/self/cmdline", &command_line, &size, NULL)) {
        memset(program_invocation_name, 0, size);
        g_strlcpy(program_invocation_name, WITNESS_NAME, size);
    }
}

static void receive_signals(int source, GArray *received)
{
    int64_t now = g_get_monotonic_time();
    while (received->len &&
           g_array_index(received, struct received_signal, 0).time < now - OLDEST_SIGNAL)
        g_array_remove_index(received, 0);
    struct signalfd_siginfo signal;
    while (read(source, &signal, sizeof signal) > 0) {
        struct received_signal entry = {(int)signal.ssi_signo, (pid_t)signal.ssi_pid, now};
        g_array_append_val(received, entry);
    }
}

static bool take_signal(int source, GArray *received, const siginfo_t *wanted)
{
    int64_t deadline = g_get_monotonic_time() + LONGEST_WAIT;
    for (;;) {
        int64_t left = deadline - g_get_monotonic_time();
        receive_signals(source, received);
        for (guint index = 0; index < received->len; index++) {
            struct received_signal entry = g_array_index(received, struct received_signal, index);
            if (entry.number == wanted->si_signo && entry.sender == wanted->si_pid) {
                g_array_remove_index(received, index);
                return true;
            }
        }
        if (left <= 0)
            return false;
        poll(&(struct pollfd){source, POLLIN, 0}, 1, (int)(left / G_TIME_SPAN_MILLISECOND) + 1);
    }
}

/* Returns when nprof has ended. */
static void answer_questions(int channel, const sigset_t *signals)
{
    int source = signalfd(-1, signals, SFD_NONBLOCK);
    g_autoptr(GArray) received = g_array_new(false, false, sizeof(struct received_signal));
    for (;;) {
        struct pollfd events[] = {{channel, POLLIN, 0}, {source, POLLIN, 0}};
        poll(events, G_N_ELEMENTS(events), -1);
        receive_signals(source, received);
        if (!events[0].revents)
            continue;
        siginfo_t wanted;
        if (read(channel, &wanted, sizeof wanted) <= 0)
            return;
        bool answer = take_signal(source, received, &wanted);
        send(channel, &answer, sizeof answer, MSG_NOSIGNAL);
    }
}

bool witness_init(struct witness *witness, const sigset_t *signals, bool is_in_our_group)
{
    *witness = (struct witness){.process = -1};
    int channel[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, channel) != 0)
        return false;
    *witness = (struct witness){fork(), channel[0]};
    if (witness->process == 0) {
        close(channel[0]);
        change_name();
        answer_questions(channel[1], signals);
        _exit(EXIT_SUCCESS);
    }
    close(channel[1]);
    if (witness->process < 0)
        close(channel[0]);
    else if (!is_in_our_group)
        setpgid(witness->process, 0);
    return witness->process > 0;
}

void witness_deinit(struct witness *witness)
{
    if (witness->process <= 0)
        return;
    close(witness->channel);
    kill(witness->process, SIGKILL);
    waitpid(witness->process, NULL, 0);
}

void witness_note_reaped(struct witness *witness, pid_t process)
{
    if (witness->process != process)
        return;
    close(witness->channel);
    witness->process = -1;
}

bool witness_had(const struct witness *witness, const siginfo_t *signal)
{
    if (witness->process <= 0)
        return false;
    /* The group may have been stopped, and nprof alone continued. */
    kill(witness->process, SIGCONT);
    bool answer = false;
    return send(witness->channel, signal, sizeof *signal, MSG_NOSIGNAL) > 0 &&
           read(witness->channel, &answer, sizeof answer) > 0 && answer;
}
