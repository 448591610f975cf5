#include "unwind/table_rule.h"

#include "base/hot.h"
#include "unwind/architecture.h"
#include "unwind/table_search.h"

/* Call frame instructions, from section 7.24 of DWARF 5. The first three hold an operand. */
enum {
    CFA_ADVANCE = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0,
    CFA_OPERAND_MASK = 0x3f,
    CFA_NOTHING = 0x00,
    CFA_ADVANCE_1 = 0x02,
    CFA_ADVANCE_2 = 0x03,
    CFA_ADVANCE_4 = 0x04,
    CFA_OFFSET_EXTENDED = 0x05,
    CFA_RESTORE_EXTENDED = 0x06,
    CFA_UNDEFINED = 0x07,
    CFA_SAME_VALUE = 0x08,
    CFA_REMEMBER_STATE = 0x0a,
    CFA_RESTORE_STATE = 0x0b,
    CFA_DEFINE = 0x0c,
    CFA_DEFINE_REGISTER = 0x0d,
    CFA_DEFINE_OFFSET = 0x0e,
    CFA_DEFINE_EXPRESSION = 0x0f,
    CFA_EXPRESSION = 0x10,
    CFA_OFFSET_EXTENDED_SIGNED = 0x11,
    CFA_TOGGLE_SIGNED_RETURN = 0x2d,
    CFA_ARGUMENTS_SIZE = 0x2e,
};

/* The operations of a realigned frame's expressions, from section 7.7.1. */
enum {
    OPERATION_READ = 0x06,
    OPERATION_ADD_TO_FRAME_POINTER = 0x70 + REGISTER_FRAME
};

enum {
    TRACKED_RETURN,
    TRACKED_FRAME,
    TRACKED_SPARE,
    TRACKED_STACK,
    UNTRACKED,
    TRACKED_COUNT
};

/* Compilers remember one state at a time. */
enum {
    MAX_REMEMBERED = 4
};

#define NOT_SAVED 0
#define UNDEFINED UINT64_C(1)

struct row {
    uint64_t base, offset;
    uint64_t saved_at[TRACKED_COUNT]; /* bytes from the frame's address, modulo 2^64 */
    unsigned realigned;               /* a bit for each of those that is from the frame pointer */
    bool has_stored_address;          /* at the frame pointer plus `offset` */
};

struct machine {
    const struct table_entry *entry;
    uint64_t remaining; /* bytes of code from the current row to the address */
    struct row row, initial, remembered[MAX_REMEMBERED];
    int remembered_count;
};

enum progress {
    CONTINUE,
    ARRIVED,
    TOO_COMPLEX
};

static int tracked(uint64_t number)
{
    return number == REGISTER_RETURN  ? TRACKED_RETURN
           : number == REGISTER_FRAME ? TRACKED_FRAME
           : number == REGISTER_SPARE ? TRACKED_SPARE
           : number == REGISTER_STACK ? TRACKED_STACK
                                      : UNTRACKED;
}

static enum progress advance(struct machine *machine, uint64_t steps)
{
    uint64_t distance = steps * machine->entry->code_factor;
    if (distance > machine->remaining)
        return ARRIVED;
    machine->remaining -= distance;
    return CONTINUE;
}

static void set_place(struct row *row, uint64_t number, uint64_t place, bool is_realigned)
{
    row->saved_at[tracked(number)] = place;
    row->realigned = (row->realigned & ~(1U << tracked(number))) | is_realigned << tracked(number);
}

static enum progress save(struct machine *machine, uint64_t number, uint64_t steps)
{
    set_place(&machine->row, number, steps * machine->entry->data_factor, false);
    return steps || tracked(number) == UNTRACKED ? CONTINUE : TOO_COMPLEX;
}

static enum progress restore(struct machine *machine, uint64_t number)
{
    const struct row *initial = &machine->initial;
    set_place(&machine->row, number, initial->saved_at[tracked(number)],
              initial->realigned >> tracked(number) & 1);
    return CONTINUE;
}

/* The only expressions that are not left to libunwind: the frame pointer plus a number. */
static bool read_expression(struct cursor *program, bool must_read, uint64_t *offset)
{
    uint64_t size = cursor_unsigned(program);
    const unsigned char *start = program->next;
    if (cursor_fixed(program, 1) != OPERATION_ADD_TO_FRAME_POINTER)
        return false;
    *offset = cursor_signed(program);
    return (!must_read || cursor_fixed(program, 1) == OPERATION_READ) &&
           (uint64_t)(program->next - start) == size;
}

static enum progress execute_expression(struct row *row, unsigned code, struct cursor *program)
{
    if (code == CFA_DEFINE_EXPRESSION) {
        row->has_stored_address = true;
        return read_expression(program, true, &row->offset) ? CONTINUE : TOO_COMPLEX;
    }
    uint64_t number = cursor_unsigned(program), place;
    if (!read_expression(program, false, &place))
        return TOO_COMPLEX;
    set_place(row, number, place, true);
    return CONTINUE;
}

static enum progress execute(struct machine *machine, struct cursor *program)
{
    struct row *row = &machine->row;
    unsigned code = cursor_fixed(program, 1), operand = code & CFA_OPERAND_MASK;
    switch (code > CFA_OPERAND_MASK ? code - operand : code) {
    case CFA_ADVANCE:
        return advance(machine, operand);
    case CFA_ADVANCE_1:
        return advance(machine, cursor_fixed(program, 1));
    case CFA_ADVANCE_2:
        return advance(machine, cursor_fixed(program, 2));
    case CFA_ADVANCE_4:
        return advance(machine, cursor_fixed(program, 4));
    case CFA_OFFSET:
        return save(machine, operand, cursor_unsigned(program));
    case CFA_OFFSET_EXTENDED:
    case CFA_OFFSET_EXTENDED_SIGNED:
        operand = cursor_unsigned(program);
        return save(machine, operand, cursor_variable(program, code == CFA_OFFSET_EXTENDED_SIGNED));
    case CFA_RESTORE:
        return restore(machine, operand);
    case CFA_RESTORE_EXTENDED:
        return restore(machine, cursor_unsigned(program));
    case CFA_UNDEFINED:
    case CFA_SAME_VALUE:
        set_place(row, cursor_unsigned(program), code == CFA_UNDEFINED ? UNDEFINED : NOT_SAVED,
                  false);
        return CONTINUE;
    case CFA_REMEMBER_STATE:
        if (machine->remembered_count == MAX_REMEMBERED)
            return TOO_COMPLEX;
        machine->remembered[machine->remembered_count++] = *row;
        return CONTINUE;
    case CFA_RESTORE_STATE:
        if (machine->remembered_count == 0)
            return TOO_COMPLEX;
        *row = machine->remembered[--machine->remembered_count];
        return CONTINUE;
    case CFA_DEFINE:
        row->base = cursor_unsigned(program);
        row->offset = cursor_unsigned(program);
        row->has_stored_address = false;
        return CONTINUE;
    case CFA_DEFINE_REGISTER:
        row->base = cursor_unsigned(program);
        return row->has_stored_address ? TOO_COMPLEX : CONTINUE;
    case CFA_DEFINE_OFFSET:
        row->offset = cursor_unsigned(program);
        return row->has_stored_address ? TOO_COMPLEX : CONTINUE;
    case CFA_DEFINE_EXPRESSION:
    case CFA_EXPRESSION:
        return execute_expression(row, code, program);
    case CFA_ARGUMENTS_SIZE:
        cursor_unsigned(program);
        return CONTINUE;
    case CFA_NOTHING:
    case CFA_TOGGLE_SIGNED_RETURN: /* every return address is stripped */
        return CONTINUE;
    default:
        return TOO_COMPLEX;
    }
}

HOT __attribute__((flatten, noinline)) static bool run(struct machine *machine,
                                                       struct cursor program)
{
    enum progress progress = CONTINUE;
    while (progress == CONTINUE && program.next < program.end)
        progress = execute(machine, &program);
    return progress != TOO_COMPLEX && !program.failed;
}

/* Whether the registers that a rule restores count from where its kind has them. */
static bool has_usual_places(const struct row *row)
{
    unsigned realigned = row->realigned & ~(1U << UNTRACKED);
    if (!row->has_stored_address)
        return !realigned && tracked(row->base) != UNTRACKED &&
               tracked(row->base) != TRACKED_RETURN;
    bool saves_spare = row->saved_at[TRACKED_SPARE] != NOT_SAVED;
    return realigned == (1U << TRACKED_FRAME | saves_spare << TRACKED_SPARE) &&
           row->saved_at[TRACKED_FRAME] == 0;
}

static union rule compress(const struct row *row)
{
    const uint64_t *saved_at = row->saved_at;
    if (saved_at[TRACKED_RETURN] == UNDEFINED)
        return (union rule){.kind = RULE_OUTERMOST};
    const uint64_t word = sizeof(uintptr_t),
                   offset = row->has_stored_address ? -row->offset : row->offset;
    union rule rule = {
        .kind = row->has_stored_address ? RULE_REALIGNED : RULE_SIMPLE,
        .base = row->base,
        .offset = offset,
        .return_slot = -saved_at[TRACKED_RETURN] / word,
        .frame_slot = -saved_at[TRACKED_FRAME] / word,
        .spare_slot = -saved_at[TRACKED_SPARE] / word,
    };
    bool fits = rule.base == row->base && rule.offset == offset &&
                rule.return_slot * word == -saved_at[TRACKED_RETURN] &&
                rule.frame_slot * word == -saved_at[TRACKED_FRAME] &&
                rule.spare_slot * word == -saved_at[TRACKED_SPARE];
    return fits && has_usual_places(row) && saved_at[TRACKED_STACK] == NOT_SAVED
               ? rule
               : (union rule){.kind = RULE_COMPLEX};
}

HOT union rule table_rule(const struct placement *placement, uintptr_t address)
{
    struct table_entry entry;
    if (!table_search(placement, address, &entry))
        return (union rule){.kind = RULE_NO_TABLE};
    if (entry.is_signal_frame)
        return (union rule){.kind = RULE_SIGNAL_FRAME};

    struct machine machine = {.entry = &entry, .remaining = address - entry.start};
    if (!run(&machine, entry.common_program))
        return (union rule){.kind = RULE_COMPLEX};
    machine.initial = machine.row;
    return run(&machine, entry.program) ? compress(&machine.row)
                                        : (union rule){.kind = RULE_COMPLEX};
}
