#include "shims.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <gnu/libc-version.h>
#include <gtest/gtest.h>
#include <map>
#include <random>
#include <sys/mman.h>

namespace
{

using Bytes = std::vector<unsigned char>;

void add_word(Bytes &bytes, uint32_t word)
{
    for (int shift = 0; shift < 32; shift += 8)
        bytes.push_back(word >> shift);
}

const int64_t FUNCTIONS = -100000;
const unsigned FUNCTION_SIZE = 64, FUNCTION_STRIDE = 80;
const auto STACK = static_cast<unsigned char>(SHIM_REGISTERS.stack);
const auto FRAME = static_cast<unsigned char>(SHIM_REGISTERS.frame);
const auto RETURN = static_cast<unsigned char>(SHIM_REGISTERS.return_address);

// An .eh_frame_hdr and an .eh_frame, as the Linux Standard Base lays them out. On entry to each
// function, the frame is 8 bytes above the stack pointer, and ends with the return address.
Bytes tables_for(const std::vector<Bytes> &programs)
{
    Bytes index = {1, 0x1b, 0x03, 0x3b, 0, 0, 0, 0}, frames;
    add_word(index, programs.size());
    const uint32_t start = index.size() + 8 * programs.size();
    Bytes common = {0, 0, 0, 0, 1, 'z', 'R', 0, 1, 0x78, RETURN, 1, 0x1b, 0x0c, STACK, 8};
    common.insert(common.end(), {static_cast<unsigned char>(0x80 | RETURN), 1});
    add_word(frames, common.size());
    frames.insert(frames.end(), common.begin(), common.end());
    uint32_t function = FUNCTIONS;
    for (const Bytes &program : programs) {
        add_word(index, function);
        add_word(index, start + frames.size());
        add_word(frames, 13 + program.size());
        add_word(frames, frames.size());
        add_word(frames, function - start - frames.size());
        add_word(frames, FUNCTION_SIZE);
        frames.push_back(0);
        frames.insert(frames.end(), program.begin(), program.end());
        function += FUNCTION_STRIDE;
    }
    index.insert(index.end(), frames.begin(), frames.end());
    return index;
}

shim_rule rule_at(const Bytes &tables, int64_t offset)
{
    return shim_rule_at(tables.data(), tables.size(), FUNCTIONS + offset);
}

// Pushes the frame pointer at 1, sets it at 4, returns early at 20, and goes on at 21.
const Bytes USUAL = {0x41, 0x0e, 16,   static_cast<unsigned char>(0x80 | FRAME),
                     2,    0x43, 0x0d, FRAME,
                     0x50, 0x0a, 0x0c, STACK,
                     8,    0x41, 0x0b};

TEST(TableRule, FollowsAPrologueAndAnEarlyReturn)
{
    Bytes tables = tables_for({USUAL});
    struct Row {
        int at;
        bool is_from_frame_pointer;
        unsigned offset, frame_slot;
    };
    for (Row row : {Row{0, false, 8, 0}, Row{1, false, 16, 2}, Row{3, false, 16, 2},
                    Row{4, true, 16, 2}, Row{20, false, 8, 2}, Row{21, true, 16, 2}}) {
        shim_rule rule = rule_at(tables, row.at);
        EXPECT_EQ(rule.kind, shim_rule::SHIM_SIMPLE);
        EXPECT_EQ(rule.is_from_frame_pointer, row.is_from_frame_pointer) << row.at;
        EXPECT_EQ(rule.offset, row.offset) << row.at;
        EXPECT_EQ(rule.frame_slot, row.frame_slot) << row.at;
        EXPECT_EQ(rule.return_slot, 1U);
    }
}

TEST(TableRule, LeavesTheUnusualToLibunwind)
{
    const Bytes expression = {0x0f, 1, 0x30}, huge_frame = {0x0e, 0x80, 0x80, 0x80, 0x40};
    for (const Bytes &program : {expression, huge_frame, Bytes{0x0b}, Bytes{0x0e}})
        EXPECT_EQ(rule_at(tables_for({program}), 0).kind, shim_rule::SHIM_COMPLEX);
    EXPECT_EQ(rule_at(tables_for({{0x07, RETURN}}), 0).kind, shim_rule::SHIM_OUTERMOST);
}

TEST(TableRule, KnowsARealignedFrameOnceItIsWhole)
{
    // As GCC writes it: the frame pointer is saved where it points from 1 on, and the frame's
    // address 24 bytes below from 2 on.
    const auto from_frame = static_cast<unsigned char>(0x70 + FRAME);
    Bytes tables = tables_for({{0x41, 0x10, FRAME, 2, from_frame, 0, 0x41, 0x0f, 3, from_frame,
                                0x68, 0x06, 0x41, 0x0e, 8}});
    EXPECT_EQ(rule_at(tables, 0).kind, shim_rule::SHIM_SIMPLE);
    EXPECT_EQ(rule_at(tables, 1).kind, shim_rule::SHIM_COMPLEX);
    EXPECT_EQ(rule_at(tables, 2).kind, shim_rule::SHIM_REALIGNED);
    EXPECT_EQ(rule_at(tables, 2).offset, 24U);
    EXPECT_EQ(rule_at(tables, 3).kind, shim_rule::SHIM_COMPLEX);
}

TEST(TableRule, IsNotMisledByWhatItLearnedFromOtherTables)
{
    for (size_t count : {3000, 300, 1, 255, 70000}) {
        Bytes tables = tables_for(std::vector<Bytes>(count, {0x0e, 40}));
        for (size_t i = 0; i < count; i += count / 50 + 1)
            ASSERT_EQ(rule_at(tables, i * FUNCTION_STRIDE).offset, 40U) << count << " " << i;
    }
}

TEST(TableRule, FindsEachOfManyFunctionsAndNothingBetweenThem)
{
    std::vector<Bytes> programs(1000);
    for (size_t i = 0; i < programs.size(); i++)
        programs[i] = {0x0e, static_cast<unsigned char>(8 + i % 100)};
    Bytes tables = tables_for(programs);
    std::mt19937 random(6);
    for (int round = 0; round < 20000; round++) {
        unsigned offset = random() % (programs.size() * FUNCTION_STRIDE);
        shim_rule rule = rule_at(tables, offset);
        if (offset % FUNCTION_STRIDE < FUNCTION_SIZE)
            ASSERT_EQ(rule.offset, 8 + offset / FUNCTION_STRIDE % 100);
        else
            ASSERT_EQ(rule.kind, shim_rule::SHIM_NO_TABLE);
    }
    EXPECT_EQ(rule_at(tables, -1).kind, shim_rule::SHIM_NO_TABLE);
}

TEST(TableRule, ReadsNothingOutsideDamagedTables)
{
    const size_t page = 1 << 16;
    auto *memory = static_cast<unsigned char *>(
        mmap(nullptr, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    ASSERT_EQ(mprotect(memory + page, page, PROT_READ | PROT_WRITE), 0);
    const Bytes sound = tables_for({USUAL, USUAL});
    std::mt19937 random(7);
    std::map<int, int> kinds;
    for (int round = 0; round < 100000; round++) {
        size_t size = round % 3 ? sound.size() : random() % sound.size() + 1;
        unsigned char *tables = memory + (round % 2 ? page : (2 * page - size) / 4 * 4);
        memcpy(tables, sound.data(), size);
        for (int damage = 0; damage < 2; damage++)
            tables[random() % size] = random();
        kinds[shim_rule_at(tables, size, FUNCTIONS + random() % 160).kind]++;
    }
    EXPECT_GE(kinds.size(), 4U);
    munmap(memory, 3 * page);
}

TEST(Libunwind, SurvivesAnyRulesAndExpressions)
{
    const Bytes most_negative = {0x0e, 0, 0, 0, 0, 0, 0, 0, 0x80}, minus_one = {0x09, 0xff};
    std::mt19937 random(9);
    int steps = 0;
    for (int round = 0; round < 60000; round++) {
        Bytes expression, program = USUAL;
        for (unsigned length = random() % 6; length--;) {
            const Bytes choices[] = {most_negative, minus_one, Bytes(1, random() % 0x32),
                                     Bytes(1, random())};
            const Bytes &chosen = choices[random() % 4];
            expression.insert(expression.end(), chosen.begin(), chosen.end());
        }
        if (round % 2) {
            program = {0x0f, static_cast<unsigned char>(expression.size())};
            program.insert(program.end(), expression.begin(), expression.end());
        }
        Bytes tables = tables_for({program});
        size_t size = tables.size();
        tables.resize(size + 8);
        for (unsigned damage = round % 2 ? 0 : 2; damage--;)
            tables[random() % size] = random() % 2 ? random() : random() % 0x18;
        steps += shim_libunwind_step(tables.data(), size, FUNCTIONS + random() % 2);
    }
    EXPECT_GT(steps, 100);
}

// The callers of this function, by libgcc's unwinder and by ours.
__attribute__((noinline)) void expect_the_callers_that_libgcc_finds()
{
    void *theirs[200];
    uint64_t ours[200];
    int their_depth = backtrace(theirs, 200), depth = shim_backtrace(ours, 200);
    ASSERT_GT(depth, 5);
    ASSERT_GE(their_depth, depth); // a sanitizer adds a frame
    for (int i = 1; i < depth; i++)
        EXPECT_EQ(ours[depth - i], reinterpret_cast<uint64_t>(theirs[their_depth - i])) << i;
}

__attribute__((noinline)) void descend(int depth, void (*function)())
{
    alignas(128) char aligned[128];
    void *variable = __builtin_alloca(depth + 1);
    if (depth)
        descend(depth - 1, function);
    else
        function();
    __asm__ volatile("" : : "r"(aligned), "r"(variable) : "memory");
}

TEST(Unwind, AgreesWithLibgccWhenTheCacheIsEmptyAndWhenItIsNot)
{
    for (int round = 0; round < 3; round++)
        descend(20, expect_the_callers_that_libgcc_finds);
}

TEST(Unwind, AgreesWithLibgccThroughASignalFrame)
{
    auto before = signal(SIGUSR1, [](int) { expect_the_callers_that_libgcc_finds(); });
    descend(2, [] { raise(SIGUSR1); });
    signal(SIGUSR1, before);
}

TEST(Unwind, SaysWhenTheStackDoesNotFit)
{
    uint64_t frames[200];
    for (int round = 0; round < 2; round++) {
        int depth = shim_backtrace(frames, 200);
        EXPECT_EQ(shim_backtrace(frames, depth), depth);
        EXPECT_EQ(shim_backtrace(frames, depth - 1), 1 - depth);
    }
}

TEST(Unwind, NeverFaultsFromAnyInstructionWithAnyStack)
{
    dl_find_object libc;
    ASSERT_EQ(_dl_find_object(reinterpret_cast<void *>(&gnu_get_libc_version), &libc), 0);
    auto code = reinterpret_cast<uintptr_t>(libc.dlfo_map_start);
    size_t code_size = reinterpret_cast<uintptr_t>(libc.dlfo_map_end) - code;
    uintptr_t stack[2048];
    auto low = reinterpret_cast<uintptr_t>(stack);
    std::mt19937_64 random(8);
    auto any_word = [&]() -> uintptr_t {
        const uintptr_t choices[] = {code + random() % code_size, code + random() % code_size,
                                     low + random() % sizeof stack, random() >> random() % 64};
        return choices[random() % 4];
    };
    for (uintptr_t &word : stack)
        word = any_word();
    int deepest = 0;
    for (int round = 0; round < 30000; round++) {
        uintptr_t stack_pointer = round % 4 ? low + random() % 1024 * 8 : any_word();
        deepest = std::max(deepest, shim_unwind_from(any_word(), stack_pointer, any_word()));
    }
    EXPECT_GT(deepest, 3);
}

} // namespace
