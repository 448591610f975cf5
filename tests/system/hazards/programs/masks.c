/* What a program may do with its signal masks, and how it may wait. */
#include "scenario.h"

#include <semaphore.h>
#include <spawn.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <ucontext.h>

static void *work_with_everything_blocked(void *unused)
{
    work(USUAL_WORK);
    CHECK(is_blocked(SIGPROF) && is_blocked(SIGTERM));
    return unused;
}

SCENARIO(thread_inherits_a_full_mask, UNDER(work_with_everything_blocked))
{
    block_everything();
    finish(start(work_with_everything_blocked, 0));
}

static void *expect_nothing_blocked(void *unused)
{
    CHECK(!is_blocked(SIGPROF));
    return unused;
}

static void run_with_mask(const sigset_t *mask, void *(*routine)(void *))
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setsigmask_np(&attributes, mask);
    CHECK(pthread_create(&thread, &attributes, routine, NULL) == 0);
    finish(thread);
}

SCENARIO(threads_are_given_their_masks)
{
    sigset_t mask;
    sigfillset(&mask);
    run_with_mask(&mask, work_with_everything_blocked);
    block_everything();
    sigemptyset(&mask);
    run_with_mask(&mask, expect_nothing_blocked);
}

static void expect_nothing_pending(void)
{
    sigset_t all, pending;
    sigfillset(&all);
    CHECK(sigpending(&pending) == 0 && sigisemptyset(&pending));
    struct pollfd signals = {signalfd(-1, &all, 0), POLLIN, 0};
    CHECK(ppoll(&signals, 1, &(struct timespec){0, MILLISECOND}, &pending) == 0);
    CHECK(sigtimedwait(&all, NULL, &(struct timespec){0}) == -1 && errno == EAGAIN);
}

SCENARIO(reads_every_signal_from_a_signalfd)
{
    sigset_t all = block_everything();
    int signals = signalfd(-1, &all, SFD_NONBLOCK);
    work(USUAL_WORK / 2.0);
    expect_nothing_pending();
    for (int number = 1; number <= SIGRTMAX; number++) {
        struct signalfd_siginfo details;
        if (number == SIGKILL || number == SIGSTOP || !sigismember(&all, number))
            continue;
        CHECK(kill(getpid(), number) == 0);
        CHECK(read(signals, &details, sizeof details) > 0 && (int)details.ssi_signo == number);
    }
    work(USUAL_WORK / 2.0);
    expect_nothing_pending();
}

static void *wait_for_a_signal(void *all)
{
    int number;
    CHECK(sigwait(all, &number) == 0);
    return (void *)(intptr_t)number;
}

SCENARIO(has_a_thread_that_waits_for_signals)
{
    sigset_t all = block_everything();
    pthread_t waiter = start(wait_for_a_signal, (intptr_t)&all);
    work(USUAL_WORK);
    kill(getpid(), SIGPROF);
    CHECK(finish(waiter) == (void *)SIGPROF);
}

static volatile sig_atomic_t received, is_in_order = true;

static void expect_next_value(int number, siginfo_t *details, void *context)
{
    is_in_order &= number && context && details->si_value.sival_int == received++;
}

SCENARIO(queues_real_time_signals)
{
    struct sigaction action = {.sa_sigaction = expect_next_value, .sa_flags = SA_SIGINFO};
    sigset_t all = block_everything();
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++) {
        CHECK(sigaction(number, &action, NULL) == 0);
        received = 0;
        for (int value = 0; value < 5; value++)
            sigqueue(getpid(), number, (union sigval){value});
        work(USUAL_WORK / 30.0);
        CHECK(received == 0);
        sigprocmask(SIG_UNBLOCK, &all, NULL);
        CHECK(received == 5 && is_in_order);
        block_everything();
    }
}

SCENARIO(waits_for_sigprof_in_sigsuspend)
{
    sigset_t none;
    sigemptyset(&none);
    block_everything();
    struct sigaction action = {.sa_sigaction = expect_next_value, .sa_flags = SA_SIGINFO};
    CHECK(sigaction(SIGPROF, &action, NULL) == 0);
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGPROF};
    timer_t timer;
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 20 * MILLISECOND}, NULL);
    sigsuspend(&none);
    CHECK(received == 1);
    work(USUAL_WORK);
}

SCENARIO(blocks_by_system_call)
{
    sigset_t all;
    sigfillset(&all);
    CHECK(syscall(SYS_rt_sigprocmask, SIG_BLOCK, 8, NULL, 8) == -1 && errno == EFAULT);
    CHECK(syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, NULL, 8) == 0);
    work_with_everything_blocked(NULL);
    expect_nothing_pending();
}

SCENARIO(blocks_with_old_functions)
{
    IN_CHILD(sighold(SIGPROF); work(USUAL_WORK / 2.0); expect_nothing_pending());
    IN_CHILD(sigblock(~0); work(USUAL_WORK / 2.0); expect_nothing_pending());
    IN_CHILD(sigsetmask(~0); work(USUAL_WORK / 2.0); expect_nothing_pending());
}

static void coroutine(void)
{
    work_with_everything_blocked(NULL);
    expect_nothing_pending();
}

SCENARIO(switches_to_a_context_with_a_full_mask, UNDER(coroutine))
{
    ucontext_t outer, inner;
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = guarded_stack(1 << 16), .ss_size = 1 << 16};
    inner.uc_link = &outer;
    sigfillset(&inner.uc_sigmask);
    makecontext(&inner, coroutine, 0);
    swapcontext(&outer, &inner);
    CHECK(!is_blocked(SIGPROF));
}

ROLE(expects_a_full_mask)
{
    work_with_everything_blocked(NULL);
}

SCENARIO(hands_its_mask_to_other_programs)
{
    char *command[] = {arguments[0], "expects_a_full_mask", NULL};
    pid_t child;
    block_everything();
    CHECK(posix_spawn(&child, command[0], NULL, NULL, command, environ) == 0);
    CHECK(status_of(child) == 0);
    IN_CHILD(execv(command[0], command));
    execveat(AT_FDCWD, command[0], command, environ, 0);
    CHECK(false);
}

SCENARIO(keeps_its_mask_when_a_vfork_child_clears_its_own)
{
    sigset_t none;
    sigemptyset(&none);
    block_everything();
    /* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork) */
    pid_t child = vfork();
    if (child == 0)
        _exit(sigprocmask(SIG_SETMASK, &none, NULL));
    /* NOLINTEND(clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork) */
    CHECK(status_of(child) == 0);
    work_with_everything_blocked(NULL);
}

static volatile bool is_over;

static void *sleep_in_every_way(void *unused)
{
    int events = epoll_create1(0);
    sem_t never;
    sem_init(&never, 0, 0);
    while (!is_over) {
        struct timespec moment = {0, MILLISECOND / 10}, now;
        CHECK(nanosleep(&moment, NULL) == 0);
        CHECK(poll(NULL, 0, 1) == 0);
        CHECK(epoll_wait(events, &(struct epoll_event){0}, 1, 1) == 0);
        CHECK(select(0, NULL, NULL, NULL, &(struct timeval){0, 100}) == 0);
        clock_gettime(CLOCK_REALTIME, &now);
        CHECK(sem_timedwait(&never, &now) == -1 && errno == ETIMEDOUT);
        spin(100000);
    }
    return unused;
}

SCENARIO(no_sleep_is_cut_short)
{
    pthread_t sleepers[] = {start(sleep_in_every_way, 0), start(sleep_in_every_way, 0)};
    work(2 * USUAL_WORK);
    is_over = true;
    finish(sleepers[0]);
    finish(sleepers[1]);
}

SCENARIO(no_transfer_is_cut_short)
{
    /* Reading /dev/zero returns what it has as soon as a signal is pending. */
    enum {
        SIZE = 16 << 20
    };
    char *buffer = malloc(SIZE);
    int zeros = open("/dev/zero", O_RDONLY);
    work(USUAL_WORK);
    for (int round = 0; round < 10; round++)
        CHECK(read(zeros, buffer, SIZE) == SIZE);
}
