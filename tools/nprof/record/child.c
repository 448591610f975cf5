#include "record/child.h"

#include "profile/diagnostics.h"
#include "record/witness.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* A shell's exit codes. */
enum {
    EXIT_NOT_EXECUTABLE = 126,
    EXIT_NOT_FOUND = 127,
    EXIT_BY_SIGNAL = 128,
};

/* Job control must stop nprof along with the child, and faults are nprof's own. */
static const int own_signals[] = {SIGTSTP, SIGTTIN, SIGTTOU, SIGSEGV, SIGBUS, SIGILL, SIGFPE};

/* What nprof was started with, and the command inherits. */
struct inherited_signals {
    sigset_t mask;
    sighandler_t child_handler;
};

struct forwarding {
    sigset_t signals;
    sigset_t early; /* came before there was a child to get them */
    struct witness in_group, outside_group;
};

static const struct inherited_signals *block_signals(const sigset_t *signals)
{
    /* They stay blocked from one run of -repeat to the next. */
    static struct inherited_signals inherited;
    static bool are_blocked;
    if (!are_blocked) {
        sigprocmask(SIG_BLOCK, signals, &inherited.mask);
        /* Where SIGCHLD is ignored, the kernel throws the exit status away. */
        inherited.child_handler = signal(SIGCHLD, SIG_DFL);
        are_blocked = true;
    }
    return &inherited;
}

static bool child_has_had(struct forwarding *forwarding, pid_t child, const siginfo_t *signal)
{
    bool is_in_group = getpgid(child) == getpgrp();
    bool is_early = sigismember(&forwarding->early, signal->si_signo);
    sigdelset(&forwarding->early, signal->si_signo);
    return witness_had(is_in_group ? &forwarding->in_group : &forwarding->outside_group, signal) &&
           !is_early;
}

/* Reaps the others too: a container's first process inherits every orphan. */
static bool has_ended(pid_t child, struct forwarding *forwarding, int *status, struct rusage *usage)
{
    pid_t ended;
    while ((ended = wait4(-1, status, WNOHANG, usage)) > 0 && ended != child) {
        witness_note_reaped(&forwarding->in_group, ended);
        witness_note_reaped(&forwarding->outside_group, ended);
    }
    return ended != 0;
}

static int wait_for(pid_t child, struct forwarding *forwarding, struct rusage *usage)
{
    int status = 0;
    while (!has_ended(child, forwarding, &status, usage)) {
        siginfo_t signal;
        if (sigwaitinfo(&forwarding->signals, &signal) < 0 || signal.si_signo == SIGCHLD ||
            signal.si_pid == child || child_has_had(forwarding, child, &signal))
            continue;
        if (signal.si_code == SI_QUEUE)
            sigqueue(child, signal.si_signo, signal.si_value);
        else
            kill(child, signal.si_signo);
    }
    return status;
}

static bool fail_to_start(const char *program, int cause, int *status, GError **error)
{
    *status = W_EXITCODE(cause == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE, 0);
    return fail(error, "cannot run %s: %s", program, g_strerror(cause));
}

/* In the child. A service takes systemd's sockets, and serves its watchdog, only if these variables
 * have its own id. */
static char **readdress_settings(char **environment)
{
    g_autofree char *parent = g_strdup_printf("%d", getppid());
    g_autofree char *own = g_strdup_printf("%d", getpid());
    if (g_strcmp0(g_environ_getenv(environment, "LISTEN_PID"), parent) == 0) {
        environment = g_environ_setenv(environment, "LISTEN_PID", own, true);
        environment = g_environ_unsetenv(environment, "LISTEN_PIDFDID"); /* an optional check */
    }
    if (g_strcmp0(g_environ_getenv(environment, "WATCHDOG_PID"), parent) == 0)
        environment = g_environ_setenv(environment, "WATCHDOG_PID", own, true);
    return environment;
}

static bool start_and_wait(char **command, char **environment,
                           const struct inherited_signals *inherited, struct forwarding *forwarding,
                           int *status, struct rusage *usage, GError **error)
{
    /* GLib's spawning resets ignored signals, which would undo nohup. A successful exec closes
     * this pipe, and a failed one sends its errno through it. */
    int report[2];
    if (pipe2(report, O_CLOEXEC) != 0)
        return fail_to_start(command[0], errno, status, error);

    sigpending(&forwarding->early);
    pid_t child = fork();
    int cause = child < 0 ? errno : 0;
    if (child == 0) {
        signal(SIGCHLD, inherited->child_handler);
        sigprocmask(SIG_SETMASK, &inherited->mask, NULL);
        execvpe(command[0], command, readdress_settings(environment));
        cause = errno;
        _exit(write(report[1], &cause, sizeof cause) > 0 ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE);
    }
    close(report[1]);
    bool has_started = child > 0 && read(report[0], &cause, sizeof cause) == 0;
    close(report[0]);
    if (child > 0)
        *status = wait_for(child, forwarding, usage);
    return has_started || fail_to_start(command[0], cause, status, error);
}

bool run_child(char **command, char **environment, int *status, struct rusage *usage,
               GError **error)
{
    struct forwarding forwarding = {0};
    sigfillset(&forwarding.signals);
    for (size_t index = 0; index < G_N_ELEMENTS(own_signals); index++)
        sigdelset(&forwarding.signals, own_signals[index]);
    const struct inherited_signals *inherited = block_signals(&forwarding.signals);

    bool has_witnesses = witness_init(&forwarding.in_group, &forwarding.signals, true) &&
                         witness_init(&forwarding.outside_group, &forwarding.signals, false);
    bool has_run = has_witnesses ? start_and_wait(command, environment, inherited, &forwarding,
                                                  status, usage, error)
                                 : fail_to_start(command[0], errno, status, error);
    witness_deinit(&forwarding.in_group);
    witness_deinit(&forwarding.outside_group);
    return has_run;
}

bool has_failed_to_start(int status)
{
    return status == W_EXITCODE(EXIT_NOT_FOUND, 0) || status == W_EXITCODE(EXIT_NOT_EXECUTABLE, 0);
}

int end_like_child(int status)
{
    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);

    /* A core of nprof would overwrite the child's. */
    prctl(PR_SET_DUMPABLE, 0);
    sigset_t fatal;
    sigemptyset(&fatal);
    sigaddset(&fatal, WTERMSIG(status));
    signal(WTERMSIG(status), SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &fatal, NULL);
    raise(WTERMSIG(status));
    /* A container's first process cannot kill itself. */
    return EXIT_BY_SIGNAL + WTERMSIG(status);
}
