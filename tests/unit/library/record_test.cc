#include "shims.h"

#include <fstream>
#include <gtest/gtest.h>
#include <map>
#include <random>
#include <sys/resource.h>
#include <unistd.h>

namespace
{

using Stack = std::vector<uint64_t>;
using Counts = std::map<Stack, uint64_t>;

Stack random_stack(std::mt19937 &random, unsigned kinds)
{
    std::minstd_rand kind(1 + random() % kinds);
    Stack stack(1 + kind() % 60);
    for (uint64_t &frame : stack)
        frame = kind();
    return stack;
}

TEST(RecordTable, KeepsEachRecordOnceAsItGrows)
{
    std::mt19937 random(4);
    std::map<Stack, size_t> positions;
    std::map<size_t, Stack> records;
    shim_table *table = shim_table_new(1 << 24);
    for (int round = 0; round < 20000; round++) {
        Stack stack = random_stack(random, 9000), words = stack;
        words.insert(words.begin(), random());
        size_t position = shim_table_intern(table, words.data(), words.size());
        ASSERT_EQ(positions.emplace(stack, position).first->second, position);
        ASSERT_EQ(records.emplace(position, stack).first->second, stack);
    }
    shim_table_free(table);
}

TEST(RecordTable, StillFindsOldRecordsWhenFull)
{
    const uint64_t first[] = {0, 1, 2}, second[] = {0, 3, 4};
    shim_table *table = shim_table_new(5);
    EXPECT_EQ(shim_table_intern(table, first, 3), 1U);
    EXPECT_EQ(shim_table_intern(table, second, 3), 0U);
    EXPECT_EQ(shim_table_intern(table, first, 3), 1U);
    shim_table_free(table);
}

class Recording : public testing::Test
{
  protected:
    void SetUp() override
    {
        ASSERT_EQ(shim_recording_open(path.c_str()), 0);
    }

    void TearDown() override
    {
        shim_recording_close();
        unlink(path.c_str());
    }

    void add(int samples)
    {
        for (; samples--; total += 2) {
            Stack stack = random_stack(random, 2000);
            shim_recording_add(stack.data(), stack.size(), 2);
            expected[stack] += 2;
        }
    }

    // As gperftools' description of the format has it.
    Counts read()
    {
        std::ifstream file(path);
        auto words = [&](size_t count) {
            Stack result(count);
            file.read(reinterpret_cast<char *>(result.data()), count * sizeof(uint64_t));
            return result;
        };
        EXPECT_EQ(words(5), (Stack{0, 3, 0, 1000, 0}));
        Counts counts;
        for (Stack head = words(2); file && head[1] < 65536; head = words(2)) {
            Stack stack = words(head[1]);
            if (!head[0] && stack == Stack{0})
                return counts;
            if (head[0])
                counts[stack] += head[0];
        }
        ADD_FAILURE() << "no trailer";
        return counts;
    }

    uint64_t total_in_file()
    {
        uint64_t sum = 0;
        for (const auto &entry : read())
            sum += entry.second;
        return sum;
    }

    std::string path = testing::TempDir() + "nprof-recording-" + std::to_string(getpid());
    std::mt19937 random{5};
    Counts expected;
    uint64_t total = 0;
};

TEST_F(Recording, TheFileIsValidAndNearlyCurrentWithoutAFlush)
{
    for (int round = 0; round < 40; round++) {
        add(random() % 50);
        EXPECT_GE(total_in_file() + 50, total);
    }
}

TEST_F(Recording, TheFileHasEveryCountAfterAFlushAndAfterClosing)
{
    add(3000);
    shim_recording_flush();
    EXPECT_EQ(read(), expected);
    add(10);
    shim_recording_close();
    EXPECT_EQ(read(), expected);
}

TEST_F(Recording, TheTotalStaysRightWhileTheFileCannotGrow)
{
    rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    for (rlimit limit = {6000, before.rlim_max}; limit.rlim_cur < 60000; limit.rlim_cur += 7001) {
        setrlimit(RLIMIT_FSIZE, &limit);
        add(100);
        shim_recording_flush();
        setrlimit(RLIMIT_FSIZE, &before);
        EXPECT_EQ(total_in_file(), total);
    }
}

TEST_F(Recording, ClosingOnASlowDiskWritesEveryCount)
{
    add(200);
    shim_recording_flush();
    shim_recording_note_slow_disk();
    add(3000);
    shim_recording_close();
    EXPECT_EQ(read(), expected);
}

TEST_F(Recording, ClosingOnASlowDiskThatIsFullKeepsTheStacksThatWereWritten)
{
    add(200);
    shim_recording_flush();
    Counts written = expected;
    shim_recording_note_slow_disk();
    add(400);
    rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    rlimit limit = {static_cast<rlim_t>(std::ifstream(path, std::ios::ate).tellg()),
                    before.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
    shim_recording_close();
    setrlimit(RLIMIT_FSIZE, &before);
    Counts found = read();
    for (const auto &entry : written)
        ASSERT_EQ(found[entry.first], expected[entry.first]);
    EXPECT_EQ(total_in_file(), total);
}

} // namespace
