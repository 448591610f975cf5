#include "unwind/signed_returns.h"

#include "base/system.h"
#include "unwind/architecture.h"

enum {
    CFA_TOGGLE_SIGNED_RETURN = 0x2d
};

/* The operands of the call frame instructions in section 7.24 of DWARF 5, and of GNU's: a size in
 * bytes, "n" for a number of variable length, or "b" for a block after its length. */
static const char OPERANDS[][3] = {
    [0x01] = "4",  [0x02] = "1",  [0x03] = "2",  [0x04] = "4",  [0x05] = "nn", [0x06] = "n",
    [0x07] = "n",  [0x08] = "n",  [0x09] = "nn", [0x0c] = "nn", [0x0d] = "n",  [0x0e] = "n",
    [0x0f] = "b",  [0x10] = "nb", [0x11] = "nn", [0x12] = "nn", [0x13] = "n",  [0x14] = "nn",
    [0x15] = "nn", [0x16] = "nb", [0x2e] = "n",  [0x2f] = "nn",
};

static unsigned read_instruction(struct cursor *program)
{
    unsigned code = cursor_fixed(program, 1);
    bool saves_register = code >> 6 == 2;
    const char *operands = code < ARRAY_SIZE(OPERANDS) ? OPERANDS[code] : saves_register ? "n" : "";
    for (; *operands; operands++)
        if (*operands == 'n')
            cursor_unsigned(program);
        else
            cursor_skip(program, *operands == 'b' ? cursor_unsigned(program) : *operands & 0xfU);
    return code;
}

void signed_returns_init(struct signed_returns *returns, const struct placement *placement,
                         uintptr_t address)
{
    struct table_entry entry;
    *returns = (struct signed_returns){0};
    if (HAS_LINK_REGISTER && table_search(placement, address, &entry))
        returns->program = returns->place = entry.program;
}

uint64_t signed_returns_hide(struct signed_returns *returns, uintptr_t address, uint64_t word)
{
    if (address >= (uintptr_t)returns->program.end)
        return word;
    if (address < (uintptr_t)returns->place.next)
        returns->place = returns->program;
    struct cursor cursor = returns->place;
    while (cursor.next < cursor.end && (uintptr_t)cursor.next < address + sizeof word) {
        uintptr_t start = (uintptr_t)cursor.next;
        if (start <= address)
            returns->place = cursor;
        if (read_instruction(&cursor) == CFA_TOGGLE_SIGNED_RETURN && start >= address)
            word &= ~(UINT64_C(0xff) << 8 * (start - address));
    }
    return word;
}
