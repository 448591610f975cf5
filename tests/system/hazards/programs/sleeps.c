/* A program that relies on SA_RESTART, or on its absence. A tick that falls in a call, before it
 * sleeps, is signalled only when the call is woken: together with the program's own signal. */
#include "scenario.h"

#include <semaphore.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/un.h>

static _Atomic long handled;
static _Atomic bool is_over;
static pid_t sleeper;
static char sleeping_line[64]; /* how /proc/TID/syscall starts while the call sleeps */

static void count(int number)
{
    handled += number != 0;
}

/* Long enough for several ticks to fall in the call, on an idle machine. */
static bool time_is_up(void)
{
    static int64_t deadline;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    int64_t milliseconds = now.tv_sec * 1000 + now.tv_nsec / MILLISECOND;
    if (!deadline)
        deadline = milliseconds + (tally->is_brief ? 20 : 400);
    return milliseconds > deadline;
}

/* On a busy machine ticks can miss a thread that keeps sleeping. Its time must not go to work(). */
static void work_apart(void)
{
    finish(start(working_thread, USUAL_WORK));
}

static void *signal_each_sleep(void *unused)
{
    block_everything();
    char path[64], line[sizeof sleeping_line];
    snprintf(path, sizeof path, "/proc/self/task/%d/syscall", sleeper);
    int file = open(path, O_RDONLY);
    ssize_t length = (ssize_t)strlen(sleeping_line);
    for (long sent = 0; !is_over; sched_yield()) {
        bool is_due = sent == handled;
        ssize_t got = pread(file, line, length, 0);
        REQUIRE(got > 0);
        if (is_due && got == length && memcmp(line, sleeping_line, length) == 0) {
            CHECK(kill(getpid(), SIGUSR1) == 0);
            sent++;
        }
    }
    return unused;
}

static pthread_t start_signalling(long call, long first_argument, int flags)
{
    work_apart();
    handle(SIGUSR1, count, flags);
    sleeper = gettid();
    snprintf(sleeping_line, sizeof sleeping_line, "%ld 0x%lx ", call, first_argument);
    return start(signal_each_sleep, 0);
}

/* Each signal finds the call asleep, and so must end it. */
#define CHECK_INTERRUPTED(number, first_argument, call)                                            \
    pthread_t sender = start_signalling(number, (long)(first_argument), 0);                        \
    for (long round = 1; !time_is_up(); round++)                                                   \
        CHECK((call) == -1 && errno == EINTR && handled == round);                                 \
    is_over = true;                                                                                \
    finish(sender)

static int ends[2];
static char byte;

SCENARIO(a_signal_ends_read)
{
    CHECK(pipe(ends) == 0);
    CHECK_INTERRUPTED(SYS_read, ends[0], read(ends[0], &byte, 1));
}

SCENARIO(a_signal_ends_send)
{
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    while (send(ends[0], &byte, 1, MSG_DONTWAIT) == 1)
        continue;
    CHECK_INTERRUPTED(SYS_sendto, ends[0], send(ends[0], &byte, 1, 0));
}

SCENARIO(a_signal_ends_accept)
{
    int listener = socket(AF_UNIX, SOCK_STREAM, 0);
    struct sockaddr_un address = {AF_UNIX, "socket"};
    CHECK(bind(listener, (struct sockaddr *)&address, sizeof address) == 0);
    CHECK(listen(listener, 1) == 0);
    CHECK_INTERRUPTED(SYS_accept, listener, accept(listener, NULL, NULL));
}

SCENARIO(a_signal_ends_waitpid)
{
    CHECK(pipe(ends) == 0);
    pid_t child = fork();
    if (child == 0)
        _exit(close(ends[1]) || read(ends[0], &byte, 1));
    CHECK_INTERRUPTED(SYS_wait4, child, waitpid(child, NULL, 0));
    CHECK(close(ends[1]) == 0 && status_of(child) == 0);
}

SCENARIO(a_signal_ends_sem_wait)
{
    static sem_t semaphore;
    CHECK(sem_init(&semaphore, false, 0) == 0);
    CHECK_INTERRUPTED(SYS_futex, &semaphore, sem_wait(&semaphore));
}

SCENARIO(a_signal_ends_flock)
{
    int holder = open("tally", O_RDWR), waiter = open("tally", O_RDWR);
    CHECK(flock(holder, LOCK_EX) == 0);
    CHECK_INTERRUPTED(SYS_flock, waiter, flock(waiter, LOCK_EX));
}

SCENARIO(a_signal_ends_waiting_for_a_record_lock)
{
    int holder = open("tally", O_RDWR), waiter = open("tally", O_RDWR);
    struct flock whole = {.l_type = F_WRLCK};
    CHECK(fcntl(holder, F_OFD_SETLK, &whole) == 0);
    CHECK_INTERRUPTED(SYS_fcntl, waiter, fcntl(waiter, F_SETLKW, &whole));
}

SCENARIO(a_loop_of_sigsuspend_gets_each_signal_once)
{
    static sigset_t none;
    sigset_t awaited = none;
    sigaddset(&awaited, SIGUSR1);
    CHECK(sigprocmask(SIG_BLOCK, &awaited, NULL) == 0);
    pthread_t sender = start_signalling(SYS_rt_sigsuspend, (long)&none, 0);
    for (long round = 1; !time_is_up(); round++) {
        while (handled < round)
            sigsuspend(&none);
        CHECK(handled == round);
    }
    is_over = true;
    finish(sender);
}

static void *write_at_last(void *unused)
{
    block_everything();
    while (!time_is_up() || !handled)
        usleep(1000);
    CHECK(write(ends[1], &byte, 1) == 1);
    return unused;
}

SCENARIO(a_restarting_signal_ends_nothing)
{
    CHECK(pipe(ends) == 0);
    pthread_t sender = start_signalling(SYS_read, ends[0], SA_RESTART);
    pthread_t writer = start(write_at_last, 0);
    CHECK(read(ends[0], &byte, 1) == 1);
    is_over = true;
    finish(sender);
    finish(writer);
}
