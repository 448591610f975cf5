#include "shims.h"

#include <fstream>
#include <gtest/gtest.h>
#include <random>
#include <regex.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <thread>
#include <unistd.h>

extern "C" {
#include "base/memory.h"
#include "base/text.h"
#include "format/pattern.h"
}

namespace
{

std::string random_pattern(std::mt19937 &random, int nesting)
{
    static const char *const atoms[] = {"a", "b", "-", ".", "[ab]", "[^a]", "[a-c]", "\\."};
    static const char *const repeats[] = {"", "", "", "*", "+", "?", "{2}", "{1,3}", "{2,}"};
    std::string pattern;
    for (unsigned count = 1 + random() % 3; count--;) {
        pattern += nesting && random() % 4 == 0 ? "(" + random_pattern(random, nesting - 1) + ")"
                                                : atoms[random() % std::size(atoms)];
        pattern += repeats[random() % std::size(repeats)];
    }
    return random() % 5 ? pattern : pattern + "|" + random_pattern(random, nesting);
}

TEST(Pattern, MatchesWhatRegexecMatches)
{
    std::mt19937 random(1);
    for (int round = 0; round < 1000; round++) {
        std::string pattern = random() % 2 ? "^" : "";
        pattern += random_pattern(random, 2);
        pattern += random() % 2 ? "$" : "";
        regex_t compiled;
        ASSERT_EQ(regcomp(&compiled, pattern.c_str(), REG_EXTENDED | REG_NOSUB), 0);
        ASSERT_EQ(pattern_check(pattern.c_str()), nullptr) << pattern;
        for (std::string text; text.size() < 10; text += "aabc-."[random() % 6])
            EXPECT_EQ(pattern_matches(pattern.c_str(), text.c_str()),
                      regexec(&compiled, text.c_str(), 0, nullptr, 0) == 0)
                << pattern << " on " << text;
        regfree(&compiled);
    }
}

TEST(Pattern, RefusesUnsoundOnesAndReadsNoFurtherThanTheirEnd)
{
    for (const char *pattern : {"(", "a)", "[a", "a\\", "*a", "a{3,1}", "a{", "[[:alpha:]]"})
        EXPECT_NE(pattern_check(pattern), nullptr) << pattern;
    std::mt19937 random(2);
    for (int round = 0; round < 20000; round++) {
        std::vector<char> pattern(random() % 8 + 1);
        for (size_t i = 0; i + 1 < pattern.size(); i++)
            pattern[i] = "a1()[]{}\\|*,^-"[random() % 14];
        if (!pattern_check(pattern.data()))
            pattern_matches(pattern.data(), std::string(100, 'a').c_str());
    }
}

TEST(Text, WritesNumbersAsPrintfDoes)
{
    for (uint64_t value : {UINT64_C(0), UINT64_C(9), UINT64_C(4096), UINT64_MAX}) {
        char ours[64], expected[64];
        text text = text_in(ours, sizeof ours);
        text_add_decimal(&text, value);
        text_add_hexadecimal(&text, value, 8);
        snprintf(expected, sizeof expected, "%lu%08lx", value, value);
        EXPECT_STREQ(ours, expected);
    }
}

TEST(Text, DropsWhatDoesNotFit)
{
    std::vector<char> buffer(4);
    text text = text_in(buffer.data(), buffer.size());
    text_add_bytes(&text, "abc", 3);
    EXPECT_FALSE(text.overflowed);
    text_add_decimal(&text, 12);
    EXPECT_TRUE(text.overflowed);
    EXPECT_STREQ(buffer.data(), "abc");
}

TEST(Text, RefusesANumberThatOverflows)
{
    uint64_t value;
    const char *largest = "18446744073709551615", *larger = "18446744073709551616";
    EXPECT_TRUE(text_read_number(&largest, 10, &value));
    EXPECT_EQ(value, UINT64_MAX);
    EXPECT_FALSE(text_read_number(&larger, 10, &value));
}

TEST(Memory, KnowsWhichPagesCanBeRead)
{
    size_t size = getpagesize();
    char *page = static_cast<char *>(memory_map(size));
    auto last = reinterpret_cast<uintptr_t>(page + size - 1);
    EXPECT_TRUE(memory_is_readable(last));
    mprotect(page, size, PROT_NONE);
    EXPECT_FALSE(memory_is_readable(last));
    munmap(page, size);
    EXPECT_FALSE(memory_is_readable(last));
    EXPECT_FALSE(memory_is_readable(0));
    EXPECT_FALSE(memory_is_readable(UINTPTR_MAX));
}

TEST(Memory, ABufferKeepsItsContentWhenItGrowsOrCannot)
{
    buffer block{};
    ASSERT_TRUE(buffer_reserve(&block, 10));
    memcpy(block.data, "kept", 5);
    ASSERT_TRUE(buffer_reserve(&block, 1 << 24));
    static_cast<char *>(block.data)[(1 << 24) - 1] = 1;
    EXPECT_FALSE(buffer_reserve(&block, size_t(1) << 60));
    EXPECT_STREQ(static_cast<char *>(block.data), "kept");
    buffer_deinit(&block);
}

static bool grows_under_a_limit(size_t size)
{
    buffer block{};
    size_t pages = 0;
    if (!buffer_reserve(&block, size) || !(std::ifstream("/proc/self/statm") >> pages))
        return false;
    rlimit limit{pages * getpagesize() + size * 3 / 2, RLIM_INFINITY};
    return setrlimit(RLIMIT_AS, &limit) == 0 && buffer_reserve(&block, 2 * size);
}

TEST(Memory, ABufferNeedsNoMoreAddressSpaceThanItGrowsBy)
{
    EXPECT_EXIT(_exit(!grows_under_a_limit(size_t(64) << 20)), testing::ExitedWithCode(0), "");
}

TEST(Memory, AnArenasPiecesAreZeroedAlignedAndApart)
{
    arena pool{};
    for (size_t size = 1; size < 300000; size += size / 2 + 1) {
        char *piece = static_cast<char *>(arena_allocate(&pool, size));
        EXPECT_EQ(reinterpret_cast<uintptr_t>(piece) % alignof(max_align_t), 0U);
        EXPECT_EQ(std::string(piece, size), std::string(size, '\0'));
        memset(piece, 1, size);
    }
}

TEST(Lock, LetsOneThreadInAtATime)
{
    long counter = 0;
    std::vector<std::thread> threads(4);
    for (std::thread &thread : threads)
        thread = std::thread([&] {
            for (int round = 0; round < 5000; round++)
                shim_count_under_lock(&counter);
        });
    for (std::thread &thread : threads)
        thread.join();
    EXPECT_EQ(counter, 20000);
}

} // namespace
