/* wakeups CALL COMPANY ROUNDS: the main thread sleeps in CALL, and another process sends it a
 * signal each time that it is asleep. COMPANY is what a second thread does, with the same mask:
 * "idle", "busy", or "sigaction", which a profiler may block signals for. It prints how many rounds
 * ended otherwise than POSIX and Linux say.
 *
 * The program has handlers of both kinds. Every other round begins with the one that restarts. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static struct {
    atomic_long begun, ended, handled, restarted, companion;
    atomic_long lost, early, off_stack;
} * rounds;

static int empty[2], spare[2];
static struct pollfd never_ready[100]; /* many, so that ticks often fall in the call */
static sigset_t none;
static char *stack_top;
static char byte;
static cpu_set_t processors;

static void on_signal(int number)
{
    /* A collector scans the stack from its handler's frame. */
    if (gettid() == getpid() && (size_t)(stack_top - (char *)&number) > 1 << 20)
        rounds->off_stack++;
    if (number == SIGUSR1)
        rounds->handled++;
    else
        rounds->restarted++;
}

static long call_read(void)
{
    return read(empty[0], &byte, 1);
}

static long call_splice(void)
{
    return splice(empty[0], NULL, spare[1], NULL, 1, 0);
}

static long call_open(void)
{
    return open("fifo", O_RDONLY);
}

static long call_ppoll(void)
{
    return ppoll(never_ready, sizeof never_ready / sizeof *never_ready, NULL, &none);
}

static long call_sigsuspend(void)
{
    return sigsuspend(&none);
}

static long call_poll(void)
{
    return poll(never_ready, sizeof never_ready / sizeof *never_ready, -1);
}

static const struct call {
    const char *name;
    long (*make)(void);
    enum {
        RESTARTS,
        SETS_MASK,
        IS_STOPPED_FIRST
    } kind;
} CALLS[] = {
    {"read", call_read, RESTARTS},
    {"splice", call_splice, RESTARTS},
    {"open", call_open, RESTARTS},
    {"ppoll", call_ppoll, SETS_MASK},
    {"sigsuspend", call_sigsuspend, SETS_MASK},
    {"stopped_poll", call_poll, IS_STOPPED_FIRST},
};

static char state_in(int file)
{
    char line[128] = "";
    return pread(file, line, sizeof line - 1, 0) > 0 ? strrchr(line, ')')[2] : '?';
}

static void await_state(int file, char state)
{
    while (state_in(file) != state)
        usleep(10);
}

static int open_state(pid_t host, long thread)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%ld/stat", host, thread);
    return open(path, O_RDONLY);
}

static void send_signals(pid_t host, const struct call *call)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_TIMERSLACK, 1);
    while (!rounds->begun)
        usleep(10);
    int file = open_state(host, host), companion = open_state(host, rounds->companion);
    for (long round = 1;; round++) {
        while (rounds->begun < round)
            usleep(10);
        await_state(file, 'S');
        if (call->kind == RESTARTS && round % 2) {
            kill(host, SIGUSR2);
            while (rounds->restarted <= round / 2)
                usleep(10);
        } else if (call->kind == IS_STOPPED_FIRST) {
            kill(host, SIGSTOP);
            await_state(file, 'T');
            await_state(companion, 'T');
            kill(host, SIGCONT);
            await_state(companion, 'S'); /* on its way back, it would take any signal */
        }
        await_state(file, 'S');
        kill(host, SIGUSR1);
        for (int asleep = 0; rounds->ended < round; usleep(10)) {
            asleep = rounds->handled >= round && state_in(file) == 'S' ? asleep + 1 : 0;
            if (asleep > 2000 && rounds->ended < round) {
                rounds->lost++;
                rounds->handled--;
                tgkill(host, host, SIGUSR1);
            }
        }
    }
}

/* Signals are taken by a thread that runs before the one that was woken can. */
static void move_to_processor(int index)
{
    cpu_set_t one = {0};
    for (int number = 0; number < CPU_SETSIZE; number++)
        if (CPU_ISSET(number, &processors) && index-- == 0)
            CPU_SET(number, &one);
    sched_setaffinity(0, sizeof one, &one);
}

static void *keep_company(void *company)
{
    bool is_idle = strcmp(company, "idle") == 0, asks = strcmp(company, "sigaction") == 0;
    if (asks)
        move_to_processor(1);
    rounds->companion = gettid();
    for (struct sigaction action;;) {
        if (is_idle)
            pause();
        else if (asks)
            sigaction(SIGUSR1, NULL, &action);
    }
    return NULL;
}

int main(int count, char **arguments)
{
    const struct call *call = CALLS;
    while (count == 4 && strcmp(call->name, arguments[1]) != 0)
        call++;
    stack_top = __builtin_frame_address(0);
    rounds = mmap(NULL, sizeof *rounds, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (count != 4 || pipe(empty) != 0 || pipe(spare) != 0 || mkfifo("fifo", 0600) != 0)
        return 2;
    for (size_t i = 0; i < sizeof never_ready / sizeof *never_ready; i++)
        never_ready[i] = (struct pollfd){empty[0], POLLIN, 0};
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL);

    sched_getaffinity(0, sizeof processors, &processors);
    if (strcmp(arguments[2], "sigaction") == 0)
        move_to_processor(0);
    pid_t host = getpid();
    if (fork() == 0)
        send_signals(host, call);
    sigset_t awaited = none;
    sigaddset(&awaited, SIGUSR1);
    if (call->kind == SETS_MASK)
        pthread_sigmask(SIG_BLOCK, &awaited, NULL);
    pthread_t other;
    pthread_create(&other, NULL, keep_company, arguments[2]);
    while (!rounds->companion)
        usleep(100);

    for (long round = 1; round <= strtol(arguments[3], NULL, 10); round++) {
        rounds->begun = round;
        while (call->make() != -1 || errno != EINTR || rounds->handled < round)
            rounds->early++;
        rounds->ended = round;
    }
    printf("%ld lost, %ld early, %ld off the stack\n", rounds->lost, rounds->early,
           rounds->off_stack);
}
