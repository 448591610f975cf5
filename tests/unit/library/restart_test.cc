#include "shims.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <linux/futex.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <termios.h>
#include <thread>

namespace
{

void handle(sighandler_t handler, int flags)
{
    struct sigaction action = {};
    action.sa_handler = handler;
    action.sa_flags = flags;
    sigaction(SIGURG, &action, nullptr);
}

const long LEFT_ALONE = 1;

long result(long number, long a = 0, long b = 0, long c = 1, long d = 0)
{
    return shim_sample_before({number, {a, b, c, d}, 0, false});
}

/* As in a sample, a signal of the host's waits for our handler to return. */
class Restart : public testing::Test
{
  protected:
    void SetUp() override
    {
        ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
        sigset_t urgent = {};
        sigaddset(&urgent, SIGURG);
        pthread_sigmask(SIG_BLOCK, &urgent, &saved_mask);
        handle([](int) {}, 0);
        raise(SIGURG);
    }

    void TearDown() override
    {
        handle(SIG_DFL, 0);
        pthread_sigmask(SIG_SETMASK, &saved_mask, nullptr);
        close(ends[0]);
        close(ends[1]);
    }

    int ends[2];
    sigset_t saved_mask;
};

TEST_F(Restart, IsUndoneOnlyForAHandlerThatIsDueAndAsksForIt)
{
    EXPECT_EQ(result(SYS_read, ends[0]), -EINTR);
    EXPECT_EQ(shim_sample_before({SYS_read, {ends[0], 0, 1}, SIGURG, false}), LEFT_ALONE);
    handle([](int) {}, SA_RESTART);
    EXPECT_EQ(result(SYS_read, ends[0]), LEFT_ALONE);
    handle(SIG_DFL, 0);
    raise(SIGURG);
    EXPECT_EQ(result(SYS_read, ends[0]), LEFT_ALONE);
}

TEST_F(Restart, KeepsASignalForTheProcessWithItsDetailsForThisThread)
{
    sigset_t urgent = {};
    sigaddset(&urgent, SIGURG);
    siginfo_t details;
    const timespec no_wait = {};
    ASSERT_EQ(sigtimedwait(&urgent, &details, &no_wait), SIGURG);
    ASSERT_EQ(sigqueue(getpid(), SIGURG, {42}), 0);
    EXPECT_EQ(result(SYS_read, ends[0]), -EINTR);
    std::thread([&] { EXPECT_EQ(sigtimedwait(&urgent, &details, &no_wait), -1); }).join();
    ASSERT_EQ(sigtimedwait(&urgent, &details, &no_wait), SIGURG);
    EXPECT_EQ(details.si_code, SI_QUEUE);
    EXPECT_EQ(details.si_value.sival_int, 42);
}

TEST_F(Restart, LeavesOtherInstructionsAlone)
{
    EXPECT_EQ(shim_sample_before({SYS_read, {ends[0], 0, 1}, 0, true}), LEFT_ALONE);
}

TEST_F(Restart, FailsNoCallOnADescriptorThatCannotSleep)
{
    EXPECT_EQ(result(SYS_write, ends[0]), LEFT_ALONE);
    EXPECT_EQ(result(SYS_read, -1), LEFT_ALONE);
    ASSERT_EQ(write(ends[0], "", 1), 1);
    EXPECT_EQ(result(SYS_read, ends[1]), LEFT_ALONE);
    ASSERT_EQ(fcntl(ends[0], F_SETFL, O_NONBLOCK), 0);
    EXPECT_EQ(result(SYS_read, ends[0]), LEFT_ALONE);
}

TEST_F(Restart, FailsNoReadOfATerminalThatIsSetNotToWait)
{
    int master = posix_openpt(O_RDWR | O_NOCTTY);
    ASSERT_EQ(unlockpt(master), 0);
    int terminal = open(ptsname(master), O_RDWR | O_NOCTTY);
    EXPECT_EQ(result(SYS_read, terminal), -EINTR);
    termios no_wait = {};
    ASSERT_EQ(tcgetattr(terminal, &no_wait), 0);
    cfmakeraw(&no_wait);
    no_wait.c_cc[VMIN] = 0;
    ASSERT_EQ(tcsetattr(terminal, TCSANOW, &no_wait), 0);
    EXPECT_EQ(result(SYS_read, terminal), LEFT_ALONE);
    close(terminal);
    close(master);
}

TEST_F(Restart, FailsNoCallWhoseArgumentsRuleOutSleep)
{
    EXPECT_EQ(result(SYS_read, ends[0], 0, 0), LEFT_ALONE);
    EXPECT_EQ(result(SYS_recvfrom, ends[0]), -EINTR);
    for (int flag : {MSG_DONTWAIT, MSG_ERRQUEUE, MSG_OOB})
        EXPECT_EQ(result(SYS_recvfrom, ends[0], 0, 1, flag), LEFT_ALONE);
    EXPECT_EQ(result(SYS_futex, 0, FUTEX_WAIT_PRIVATE), -EINTR);
    EXPECT_EQ(result(SYS_futex, 0, FUTEX_WAKE_PRIVATE), LEFT_ALONE);
    EXPECT_EQ(result(SYS_futex, 0, FUTEX_LOCK_PI), LEFT_ALONE);
    EXPECT_EQ(result(SYS_getpid), LEFT_ALONE);
}

TEST_F(Restart, FailsAWaitOnlyWhileTheChildRuns)
{
    pid_t child = fork();
    if (child == 0)
        _exit(close(ends[1]) || read(ends[0], &child, 1));
    for (pid_t which : {child, -1, -getpgrp()})
        EXPECT_EQ(result(SYS_wait4, which, 0, 0), -EINTR);
    EXPECT_EQ(result(SYS_waitid, P_PID, child, 0, WEXITED), -EINTR);
    EXPECT_EQ(result(SYS_wait4, child, 0, WNOHANG), LEFT_ALONE);

    shutdown(ends[1], SHUT_WR);
    siginfo_t details;
    ASSERT_EQ(waitid(P_PID, child, &details, WEXITED | WNOWAIT), 0);
    EXPECT_EQ(result(SYS_wait4, child, 0, 0), LEFT_ALONE);
    EXPECT_EQ(waitpid(child, nullptr, 0), child);
    EXPECT_EQ(result(SYS_wait4, child, 0, 0), LEFT_ALONE);
}

TEST_F(Restart, TakesALockThatIsFree)
{
    std::string path = testing::TempDir() + "lock-XXXXXX";
    int first = mkstemp(path.data()), second = open(path.c_str(), O_RDWR);
    unlink(path.c_str());
    EXPECT_EQ(result(SYS_flock, first, LOCK_EX), 0);
    EXPECT_EQ(result(SYS_flock, second, LOCK_EX), -EINTR);
    EXPECT_EQ(result(SYS_flock, second, LOCK_EX | LOCK_NB), LEFT_ALONE);

    struct flock whole = {};
    whole.l_type = F_WRLCK;
    EXPECT_EQ(result(SYS_fcntl, first, F_OFD_SETLKW, reinterpret_cast<long>(&whole)), 0);
    EXPECT_EQ(result(SYS_fcntl, second, F_SETLKW, reinterpret_cast<long>(&whole)), -EINTR);
    EXPECT_EQ(result(SYS_fcntl, second, F_SETLK, reinterpret_cast<long>(&whole)), LEFT_ALONE);
    close(first);
    close(second);
}

} // namespace
