/* What a program may do with its signal handlers. */
#include "scenario.h"

#include <fcntl.h>
#include <poll.h>
#include <setjmp.h>
#include <sys/ptrace.h>
#include <sys/time.h>

sighandler_t bsd_signal(int number, sighandler_t handler);

static volatile sig_atomic_t received[NSIG];

static void count(int number)
{
    received[number]++;
}

static bool can_be_handled(int number)
{
    return number != SIGKILL && number != SIGSTOP && (number <= SIGSYS || number >= SIGRTMIN);
}

#define EACH_SIGNAL                                                                                \
    for (int number = 1; number <= SIGRTMAX; number++)                                             \
        if (can_be_handled(number))

SCENARIO(sees_no_handler_of_ours)
{
    work(USUAL_WORK);
    struct sigaction action;
    EACH_SIGNAL
    {
        CHECK(sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_DFL);
    }
}

SCENARIO(handles_every_signal)
{
    EACH_SIGNAL
    {
        handle(number, count, 0);
        raise(number);
    }
    work(USUAL_WORK);
    EACH_SIGNAL
    {
        CHECK(received[number] == 1);
    }
}

SCENARIO(reads_back_the_actions_that_it_set)
{
    struct sigaction seen;
    CHECK(signal(SIGUSR1, count) == SIG_DFL && signal(SIGUSR1, count) == count);
    CHECK(siginterrupt(SIGUSR1, true) == 0 && sigaction(SIGUSR1, NULL, &seen) == 0);
    CHECK(seen.sa_handler == count && !(seen.sa_flags & (SA_SIGINFO | SA_RESTART)));
    handle(SIGUSR2, count, SA_RESETHAND);
    raise(SIGUSR2);
    CHECK(sigaction(SIGUSR2, NULL, &seen) == 0 && received[SIGUSR2] == 1);
    CHECK(seen.sa_handler == SIG_DFL && !(seen.sa_flags & SA_SIGINFO));
    work(USUAL_WORK);
}

ROLE(is_traced)
{
    spin(30000000);
}

SCENARIO(traces_a_child)
{
    pid_t child = fork();
    if (child == 0) {
        REQUIRE(ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0);
        is_traced();
        execl(arguments[0], arguments[0], "is_traced", NULL);
    }
    int status = status_of(child);
    CHECK(WIFSTOPPED(status) && WSTOPSIG(status) == SIGTRAP);
    CHECK(ptrace(PTRACE_CONT, child, NULL, NULL) == 0 && status_of(child) == 0);
    work(USUAL_WORK);
}

SCENARIO(resets_every_signal)
{
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    work(USUAL_WORK);
}

SCENARIO(ignores_every_signal)
{
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_IGN);
    raise(SIGPROF);
    work(USUAL_WORK);
}

SCENARIO(resets_every_signal_by_system_call)
{
    handle(SIGPROF, count, 0);
    const long by_default[4] = {0};
    for (int number = 1; number < NSIG; number++)
        syscall(SYS_rt_sigaction, number, by_default, NULL, 8);
    CHECK(syscall(SYS_rt_sigaction, SIGPROF, 8, NULL, 8) == -1 && errno == EFAULT);
    work(USUAL_WORK);
}

SCENARIO(uses_old_names_for_signal)
{
    sighandler_t (*const setters[])(int, sighandler_t) = {bsd_signal, ssignal, sysv_signal, sigset};
    for (int i = 0; i < 4; i++) {
        CHECK(setters[i](SIGPROF, SIG_DFL) == SIG_DFL);
        work(USUAL_WORK / 4.0);
    }
}

SCENARIO(has_its_own_profiling_timer)
{
    handle(SIGPROF, count, SA_RESTART);
    const struct itimerval every_20_ms = {{0, 20000}, {0, 20000}};
    CHECK(setitimer(ITIMER_PROF, &every_20_ms, NULL) == 0);
    while (received[SIGPROF] < 5)
        work(10);
    /* The kernel charges whole ticks, so the timer can run a little ahead of the clock. */
    CHECK(cpu_time() > 40 * MILLISECOND);
}

static void tick_often(int number)
{
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = number, ._sigev_un._tid = gettid()};
    timer_t timer;
    handle(number, count, SA_RESTART);
    CHECK(timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0);
    CHECK(timer_settime(timer, 0, &(struct itimerspec){{0, 1000}, {0, 1000}}, NULL) == 0);
    work(USUAL_WORK);
}

SCENARIO(has_a_sigprof_of_its_own_on_every_tick)
{
    tick_often(SIGPROF);
}

SCENARIO(has_another_signal_on_every_tick, X86_64)
{
    signal(SIGPROF, SIG_IGN);
    tick_often(SIGUSR1);
}

static void check_own_timer(int number, siginfo_t *details, void *context)
{
    CHECK(context && details->si_code == SI_TIMER && details->si_value.sival_int == 7);
    received[number]++;
}

SCENARIO(has_its_own_cpu_timer_on_sigprof)
{
    struct sigaction action = {.sa_sigaction = check_own_timer, .sa_flags = SA_SIGINFO};
    struct sigevent event = {
        .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGPROF, .sigev_value.sival_int = 7};
    const struct itimerspec once = {.it_value.tv_nsec = 2 * MILLISECOND};
    timer_t timer;
    work(USUAL_WORK / 2.0);
    CHECK(sigaction(SIGPROF, &action, NULL) == 0);
    CHECK(timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0);
    CHECK(timer_settime(timer, 0, &once, NULL) == 0);
    do
        work(USUAL_WORK / 2.0);
    while (!received[SIGPROF]);
    CHECK(received[SIGPROF] == 1);
}

SCENARIO(profiles_itself_with_profil)
{
    static unsigned short counts[64];
    CHECK(profil(counts, sizeof counts, (size_t)spin, 65536) == 0);
    work(USUAL_WORK);
    unsigned ticks = 0;
    for (int i = 0; i < 64; i++)
        ticks += counts[i];
    CHECK(ticks < 20); /* of its own, at 100 a second */
}

SCENARIO(dies_of_its_own_sigprof, DIES_OF(SIGPROF))
{
    work(2 * USUAL_WORK);
    kill(getpid(), SIGPROF);
    pause();
}

SCENARIO(resets_sigprof_after_one_use, DIES_OF(SIGPROF))
{
    handle(SIGPROF, count, SA_RESETHAND);
    raise(SIGPROF);
    work(2 * USUAL_WORK);
    CHECK(received[SIGPROF] == 1);
    raise(SIGPROF);
}

static void work_in_handler(int number)
{
    work(USUAL_WORK);
    count(number);
}

SCENARIO(works_in_a_handler_that_blocks_everything, UNDER(main))
{
    struct sigaction action = {.sa_handler = work_in_handler}, seen;
    sigfillset(&action.sa_mask);
    CHECK(sigaction(SIGUSR1, &action, NULL) == 0);
    raise(SIGUSR1);
    CHECK(sigaction(SIGUSR1, NULL, &seen) == 0 && sigismember(&seen.sa_mask, SIGPROF));
}

SCENARIO(works_in_its_own_sigprof_handler, UNDER(main))
{
    handle(SIGPROF, work_in_handler, 0);
    raise(SIGPROF);
    CHECK(received[SIGPROF] == 1);
}

static sigjmp_buf recovery;

static void recover(int number)
{
    siglongjmp(recovery, number);
}

SCENARIO(jumps_out_of_fault_handlers)
{
    handle(SIGSEGV, recover, SA_ONSTACK);
    volatile char *forbidden = guarded_stack(4096) - 1;
    for (volatile int round = 0; round < 10; round++) {
        for (volatile int fault = 0; fault < 100; fault++)
            if (!sigsetjmp(recovery, true))
                *forbidden = 1;
        work(USUAL_WORK / 10.0);
    }
}

static void fork_in_handler(int number)
{
    IN_CHILD(work(USUAL_WORK));
    count(number);
}

SCENARIO(forks_in_a_handler)
{
    handle(SIGUSR1, fork_in_handler, 0);
    raise(SIGUSR1);
}

SCENARIO(has_a_pipe_send_sigprof)
{
    int ends[2];
    char byte;
    work(USUAL_WORK);
    handle(SIGPROF, count, SA_RESTART);
    CHECK(pipe(ends) == 0 && fcntl(ends[0], F_SETOWN, getpid()) == 0);
    CHECK(fcntl(ends[0], F_SETSIG, SIGPROF) == 0 && fcntl(ends[0], F_SETFL, O_ASYNC) == 0);
    for (int round = 1; round <= 10; round++) {
        CHECK(write(ends[1], "x", 1) == 1 && read(ends[0], &byte, 1) == 1);
        CHECK(received[SIGPROF] == round);
    }
}

static bool is_asleep(pid_t process, pid_t thread)
{
    char path[64], status[256] = "";
    snprintf(path, sizeof path, "/proc/%d/task/%d/stat", process, thread);
    int file = open(path, O_RDONLY);
    CHECK(read(file, status, sizeof status - 1) > 0 && close(file) == 0);
    return strrchr(status, ')')[2] == 'S';
}

/* Each signal finds the thread asleep in a call where it has just been sampled, which is also how
 * one arrives that a sample has taken from the main thread. */
static void *fork_and_await_signals(void *unused)
{
    pid_t process = getpid(), thread = syscall(SYS_gettid);
    for (int round = 1; round <= 20; round++) {
        int ends[2];
        CHECK(pipe(ends) == 0);
        pid_t child = fork();
        if (child == 0) {
            CHECK(read(ends[0], &(char){0}, 1) == 1);
            while (!is_asleep(process, thread))
                usleep(1000);
            _exit(0);
        }
        for (int turn = 0; turn < 10000; turn++)
            poll(NULL, 0, 0);
        CHECK(write(ends[1], "x", 1) == 1);
        while (received[SIGCHLD] < round)
            poll(NULL, 0, 100);
        CHECK(waitpid(child, NULL, 0) == child && close(ends[0]) == 0 && close(ends[1]) == 0);
    }
    return unused;
}

static _Atomic int signals_in_main_thread;

static void count_by_thread(int number)
{
    signals_in_main_thread += syscall(SYS_gettid) == getpid();
    count(number);
}

/* The kernel too turns to another thread while the child's own has the signal blocked, as it has
 * if it sleeps on a lock in a sample. So one or two may go to the main one. */
SCENARIO(gets_sigchld_in_the_thread_that_forked)
{
    pthread_t thread;
    handle(SIGCHLD, count_by_thread, SA_RESTART);
    CHECK(pthread_create(&thread, NULL, fork_and_await_signals, NULL) == 0);
    CHECK(pthread_join(thread, NULL) == 0 && signals_in_main_thread <= 2);
    work(USUAL_WORK);
}

SCENARIO(keeps_errno)
{
    for (int round = 0; round < 100; round++) {
        errno = 1000 + round;
        work(USUAL_WORK / 100.0);
        CHECK(errno == 1000 + round);
    }
}
