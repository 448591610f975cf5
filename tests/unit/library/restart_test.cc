#include "shims.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <linux/futex.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

namespace
{

void handle(sighandler_t handler, int flags)
{
    struct sigaction action = {};
    action.sa_handler = handler;
    action.sa_flags = flags;
    sigaction(SIGURG, &action, nullptr);
}

bool interrupts(long number, long a = 0, long b = 0, long c = 0, long d = 0)
{
    return shim_sample_interrupts({number, {a, b, c, d}, 0, false});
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
    EXPECT_TRUE(interrupts(SYS_read, ends[0]));
    EXPECT_FALSE(shim_sample_interrupts({SYS_read, {ends[0]}, SIGURG, false}));
    handle([](int) {}, SA_RESTART);
    EXPECT_FALSE(interrupts(SYS_read, ends[0]));
    handle(SIG_DFL, 0);
    raise(SIGURG);
    EXPECT_FALSE(interrupts(SYS_read, ends[0]));
}

TEST_F(Restart, LeavesOtherInstructionsAlone)
{
    EXPECT_FALSE(shim_sample_interrupts({SYS_read, {ends[0]}, 0, true}));
}

TEST_F(Restart, FailsNoCallOnADescriptorThatCannotSleep)
{
    EXPECT_FALSE(interrupts(SYS_write, ends[0]));
    EXPECT_FALSE(interrupts(SYS_read, -1));
    ASSERT_EQ(write(ends[0], "", 1), 1);
    EXPECT_FALSE(interrupts(SYS_read, ends[1]));
    ASSERT_EQ(fcntl(ends[0], F_SETFL, O_NONBLOCK), 0);
    EXPECT_FALSE(interrupts(SYS_read, ends[0]));
}

TEST_F(Restart, FailsNoCallWhoseArgumentsRuleOutSleep)
{
    EXPECT_TRUE(interrupts(SYS_recvfrom, ends[0]));
    EXPECT_FALSE(interrupts(SYS_recvfrom, ends[0], 0, 0, MSG_DONTWAIT));
    EXPECT_TRUE(interrupts(SYS_wait4, -1));
    EXPECT_FALSE(interrupts(SYS_wait4, -1, 0, WNOHANG));
    EXPECT_TRUE(interrupts(SYS_futex, 0, FUTEX_WAIT_PRIVATE));
    EXPECT_FALSE(interrupts(SYS_futex, 0, FUTEX_WAKE_PRIVATE));
    EXPECT_FALSE(interrupts(SYS_futex, 0, FUTEX_LOCK_PI));
    EXPECT_FALSE(interrupts(SYS_flock, ends[0], LOCK_UN));
    EXPECT_FALSE(interrupts(SYS_fcntl, ends[0], F_SETLK));
    EXPECT_FALSE(interrupts(SYS_openat, AT_FDCWD, reinterpret_cast<long>("/")));
    EXPECT_FALSE(interrupts(SYS_getpid));
}

} // namespace
