#include "unwind/frame_search.h"

#include "unwind/guess.h"
#include "unwind/table_search.h"

enum {
    FRAME_ALIGNMENT = 16,
    MOST_SAVED_BYTES =
        8 * sizeof(uintptr_t), /* registers, between the locals and the frame's end */
    LONGEST_PROLOGUE = 64,
    LONGEST_SEARCH = 256 * 1024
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
        int32_t step = (int8_t)code[i + 3];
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

/* Whether `caller` follows a call that led to the function at `start`, or may have. */
static bool may_have_called(uintptr_t caller, uintptr_t start, bool is_at_expected_place)
{
    struct placement placement;
    uintptr_t target;
    if (!objects_place(caller, &placement) || !is_return_address(caller, &target))
        return false;
    /* A call to another function may have come here through a stub, or by a tail call. */
    return !target || target == start || is_at_expected_place;
}

uintptr_t frame_search(const struct placement *placement, uintptr_t address, union rule rule,
                       uintptr_t stack_pointer, struct stack_reader *reader)
{
    struct table_entry entry;
    if (!rule.return_slot || !table_search(placement, address, &entry))
        return 0;
    uintptr_t lowest = stack_pointer + size_of_locals(entry.start, address) + rule.offset;
    lowest = round_up(lowest, FRAME_ALIGNMENT);
    for (uintptr_t frame = lowest, caller; frame - lowest < LONGEST_SEARCH;
         frame += FRAME_ALIGNMENT) {
        if (!stack_read(reader, frame - rule.return_slot * sizeof frame, &caller))
            break;
        if (may_have_called(return_address_strip(caller), entry.start,
                            frame - lowest <= MOST_SAVED_BYTES))
            return frame - rule.offset;
    }
    return 0;
}
