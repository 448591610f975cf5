#include "ledger_shims.h"

#include <gtest/gtest.h>

#include <vector>

namespace
{

constexpr int64_t US = 1000, MS = 1000 * US;

double total_of(const lives_result &result)
{
    return result.quarters[0] + result.quarters[1] + result.quarters[2] + result.quarters[3];
}

TEST(Ledger, EachQuarterOfALifeGetsAQuarterOfTheTime)
{
    for (int64_t period : {10 * MS, MS, 100 * US})
        for (int64_t tick : {MS, 4 * MS, 10 * MS})
            for (int64_t life : {MS, 3 * MS, 8 * MS, 25 * MS})
                for (int64_t perf : {INT64_C(0), period * 184 / 191}) {
                    // 20,000 samples at the least: a share's standard deviation is then 0.3%.
                    int count = 20000 * std::max(period, perf ? 0 : tick) / life + 2000;
                    lives_result result =
                        shim_sample_lives({period, tick, life, count, perf, 1000, 1});
                    SCOPED_TRACE(testing::Message()
                                 << period << " " << tick << " " << life << " " << perf);
                    for (int64_t quarter : result.quarters)
                        EXPECT_NEAR(quarter / total_of(result), 0.25, 0.015);
                    EXPECT_NEAR(total_of(result) / (life * count), 1, 0.01);
                }
}

TEST(Ledger, BriefThreadsLoseNoTimeBetweenTheirSamplesAndTheirPool)
{
    lives_result result = shim_sample_lives({10 * MS, 4 * MS, 3 * MS, 300, 0, 1000, 2});
    EXPECT_EQ(total_of(result) + result.pooled, 900 * MS);
}

TEST(Ledger, TheCpuClockCorrectsASamplingClockThatIsFastOrSlow)
{
    for (int64_t perf : {INT64_C(0), MS})
        for (int permille : {920, 1300}) {
            lives_result result = shim_sample_lives({MS, 4 * MS, 10000 * MS, 1, perf, permille, 3});
            EXPECT_NEAR(total_of(result), 10000 * MS, 30 * MS) << perf << " " << permille;
        }
}

TEST(Ledger, TheKernelGetsItsShareBesidePerf)
{
    for (int64_t period : {50 * MS, 10 * MS, MS})
        for (int64_t tick : {MS, 4 * MS, 10 * MS})
            for (int permille : {20, 430, 900})
                EXPECT_NEAR(
                    shim_kernel_share(period, tick, permille, 50000 * std::max(period, tick)),
                    permille / 1000.0, 0.01)
                    << period << " " << tick;
}

TEST(Ledger, TimeThatPerfNeverSeesIsNotBlamedOnWhatItDoes)
{
    lives_result result = shim_sample_lives({MS, 4 * MS, 10000 * MS, 1, MS, 500, 4});
    EXPECT_GT(total_of(result), 5000 * MS);
    EXPECT_LT(total_of(result), 5700 * MS);
}

TEST(Pools, EachStartRoutineHasItsOwn)
{
    const int routines[] = {1, 2, 1};
    const int64_t times[] = {30, 7, -4};
    EXPECT_EQ(shim_pool_after(routines, times, 3, 100, 1), 26);
    EXPECT_EQ(shim_pool_after(routines, times, 3, 100, 2), 7);
    EXPECT_EQ(shim_pool_after(routines, times, 3, 100, 3), 0);
}

TEST(Pools, RoutinesBeyondTheLastPoolShareOne)
{
    std::vector<int> routines;
    for (int routine = 1; routine <= 100; routine++)
        routines.push_back(routine);
    std::vector<int64_t> times(100, 1);
    EXPECT_EQ(shim_pool_after(routines.data(), times.data(), 100, 1000, 100), 100 - 63);
}

TEST(Pools, OneThatPassesItsLimitKeepsLessThanAPeriod)
{
    const int routines[] = {1, 1};
    const int64_t times[] = {60, 63};
    EXPECT_EQ(shim_pool_after(routines, times, 2, 100, 1), 3);
}

TEST(Pools, AShareLeavesTheRest)
{
    int64_t share, left;
    shim_share_pool(101, &share, &left);
    EXPECT_EQ(share, 50);
    EXPECT_EQ(left, 51);
}

TEST(Pools, StartsInStepWithTheTickAreNoticed)
{
    for (int64_t spacing : {8 * MS, 6 * MS, 5333 * US, 5 * MS})
        EXPECT_TRUE(shim_starts_in_step(100, spacing, 4 * MS)) << spacing;
    EXPECT_FALSE(shim_starts_in_step(10, 8 * MS, 4 * MS));
    EXPECT_FALSE(shim_starts_in_step(10000, 6700 * US, 4 * MS));
}

TEST(Pools, ALongLifeIsForgottenOnlyAfterManyShortOnes)
{
    std::vector<int64_t> lives(3000, 10 * US);
    lives[0] = 5 * MS;
    EXPECT_GT(shim_longest_life(lives.data(), 50), 4 * MS);
    EXPECT_EQ(shim_longest_life(lives.data(), 3000), 10 * US);
}

} // namespace
