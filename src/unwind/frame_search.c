#include "unwind/frame_search.h"

#include "unwind/guess.h"
#include "unwind/table_search.h"
#include "unwind/unwind.h"

enum {
    FRAME_ALIGNMENT = 16,
    MOST_SAVED_BYTES =
        8 * sizeof(uintptr_t), /* registers, between the locals and the frame's end */
    LONGEST_PROLOGUE = 64,
    LONGEST_SEARCH = 256 * 1024,
    MOST_TRIALS = 8,
    MOST_OLD_FRAMES = 6,
    TRIAL_DEPTH = 256
};

/* The size of the function's locals, as its prologue says, or 0. Old return addresses may lie
 * anywhere among them. */
static uintptr_t size_of_locals(uintptr_t start, uintptr_t address)
{
    uintptr_t size = 0;
#if defined(__x86_64__)
    /* sub $size, %rsp, with a size of one byte or of four. Large frames are made page by page. */
    const unsigned char *code = (const unsigned char *)start;
    for (size_t i = 0; i < LONGEST_PROLOGUE && start + i + 7 <= address; i++) {
        if (code[i] != 0x48 || (code[i + 1] != 0x83 && code[i + 1] != 0x81) || code[i + 2] != 0xec)
            continue;
        int32_t step = code[i + 3] <= INT8_MAX ? code[i + 3] : 0;
        if (code[i + 1] == 0x81)
            memcpy(&step, code + i + 3, sizeof step);
        size += step > 0 ? step : 0;
        if (step != SMALL_PAGE)
            break;
    }
#else
    (void)start, (void)address;
#endif
    return size;
}

struct search {
    const struct placement *placement;
    uintptr_t start; /* of the function whose frame is wanted */
    union rule rule;
    struct stack_reader *reader;
};

/* Whether `caller` follows a call. `target` is as in follows_call. */
static bool is_caller(uintptr_t caller, uintptr_t *target)
{
    struct placement placement;
    return objects_place(caller, &placement) && is_return_address(caller, target);
}

/* Whether a call to `target` may go on to another object. */
static bool is_stub(uintptr_t target)
{
    struct stack_reader reader = {0};
    /* jmp *ADDRESS(%rip), perhaps after endbr64 and a prefix */
    uintptr_t code;
    return stack_read(&reader, target, &code) &&
           ((uint16_t)code == 0x25ff || (uint16_t)(code >> 32) == 0x25ff ||
            (uint16_t)(code >> 40) == 0x25ff);
}

/* Old frames can end at the true return address, as if the call had gone to another function. */
static bool has_impostor(const struct search *search, const struct stack *trial)
{
    for (uint32_t i = 1; i < trial->depth && i <= MOST_OLD_FRAMES; i++) {
        uintptr_t target, callee = trial->frames[i - 1] - 1;
        struct table_entry entry;
        if (is_caller(trial->frames[i], &target) && target == search->start)
            return callee - search->placement->start >= search->placement->size ||
                   !table_search(search->placement, callee, &entry) || entry.start != search->start;
    }
    return false;
}

/* An old return address leads through old frames, and then to nothing. */
static bool leads_outwards(const struct search *search, uintptr_t frame, uintptr_t caller)
{
    struct stack_reader *reader = search->reader;
    struct registers registers = {.known = REGISTER_BIT(REGISTER_PC) |
                                           REGISTER_BIT(REGISTER_STACK) |
                                           REGISTER_BIT(REGISTER_FRAME)};
    registers.values[REGISTER_PC] = caller - 1;
    registers.values[REGISTER_STACK] = frame;
    stack_read(reader, frame - search->rule.frame_slot * sizeof frame,
               &registers.values[REGISTER_FRAME]);
    uint64_t frames[TRIAL_DEPTH];
    struct stack trial = {
        .frames = frames, .wants_process_addresses = true, .capacity = TRIAL_DEPTH};
    struct stack_extent extent = {.low = reader->low, .high = reader->low + reader->span};
    unwind(&registers, frame - reader->low < reader->span ? &extent : NULL, &trial);
    return (trial.cut == FORMAT_CUT_NONE || trial.cut == FORMAT_CUT_DEPTH) &&
           !has_impostor(search, &trial);
}

uintptr_t frame_search(const struct placement *placement, uintptr_t address, union rule rule,
                       uintptr_t stack_pointer, struct stack_reader *reader)
{
    struct table_entry entry;
    if (!rule.return_slot || !table_search(placement, address, &entry))
        return 0;
    const struct search search = {placement, entry.start, rule, reader};
    uintptr_t lowest = stack_pointer + size_of_locals(entry.start, address) + rule.offset;
    lowest = round_up(lowest, FRAME_ALIGNMENT);
    /* If no walk is whole, the stack may go on through code with no table. */
    uintptr_t first_found = 0, caller, target;
    int trials = 0;
    for (uintptr_t frame = lowest; frame - lowest < LONGEST_SEARCH && trials < MOST_TRIALS;
         frame += FRAME_ALIGNMENT) {
        if (!stack_read(reader, frame - rule.return_slot * sizeof frame, &caller))
            break;
        caller = return_address_strip(caller);
        bool is_expected = frame - lowest <= MOST_SAVED_BYTES;
        /* A call to another function may have come here through a stub, or by a tail call. */
        if (!is_caller(caller, &target) ||
            (target && target != entry.start && !is_expected && !is_stub(target)))
            continue;
        if ((target == entry.start && is_expected) || leads_outwards(&search, frame, caller))
            return frame - rule.offset;
        first_found = trials++ ? first_found : frame - rule.offset;
    }
    return first_found;
}
