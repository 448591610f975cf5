/* DWARF 5, section 6.2, which also covers versions 2 to 4. */
#include "symbolize/dwarf/line_table.h"

#include "profile/search.h"

#include <dwarf.h>

enum {
    LAST_OPCODE = 255
};

struct table {
    uint8_t instruction_size, line_range, first_special;
    int8_t line_base;
    const uint8_t *operand_counts; /* of the standard opcodes, from 1 */
    struct cursor program;
};

struct machine {
    uint64_t address;
    struct line_row row;

    /* The row before, which lasts up to `address`. */
    struct line_row previous;
    bool is_discarded;
    size_t next; /* the first wanted address that this sequence has not passed */
};

struct query {
    const struct named_address *addresses;
    size_t count;
    struct line_row *rows;
};

static const struct machine sequence_start = {.row = {true, 1, 1}};

static bool read_header(struct cursor section, struct table *table)
{
    uint64_t length = cursor_unsigned(&section, 4);
    size_t offset_size = length == DWARF3_LENGTH_64_BIT ? 8 : 4;
    if (offset_size == 8)
        length = cursor_unsigned(&section, 8);
    table->program = cursor_take(&section, length);
    uint64_t version = cursor_unsigned(&table->program, 2);
    cursor_take(&table->program, version >= 5 ? 2 : 0); /* the sizes of addresses and segments */
    uint64_t header_length = cursor_unsigned(&table->program, offset_size);

    struct cursor header = cursor_take(&table->program, header_length);
    table->instruction_size = cursor_unsigned(&header, 1);
    cursor_take(&header, version >= 4 ? 2 : 1); /* operations per instruction; default_is_stmt */
    table->line_base = (int8_t)cursor_unsigned(&header, 1);
    table->line_range = cursor_unsigned(&header, 1);
    table->first_special = cursor_unsigned(&header, 1);
    table->operand_counts = cursor_take(&header, (uint64_t)table->first_special - 1).next;
    return !header.has_failed && table->line_range > 0;
}

static void add_row(struct machine *machine, const struct query *query)
{
    if (!machine->previous.is_found) {
        machine->is_discarded = machine->address == 0;
        machine->next = count_addresses_below(query->addresses, query->count,
                                              sizeof *query->addresses, machine->address);
    }
    while (!machine->is_discarded && machine->next < query->count &&
           query->addresses[machine->next].address < machine->address)
        query->rows[machine->next++] = machine->previous;
    machine->previous = machine->row;
}

static void run_extended(struct table *table, struct machine *machine, const struct query *query)
{
    struct cursor operands = cursor_take(&table->program, cursor_leb128(&table->program, false));
    uint64_t opcode = cursor_unsigned(&operands, 1);
    if (opcode == DW_LNE_set_address) {
        machine->address = cursor_unsigned(&operands, operands.end - operands.next);
    } else if (opcode == DW_LNE_end_sequence) {
        add_row(machine, query);
        *machine = sequence_start;
    }
}

static uint64_t special_advance(const struct table *table, uint8_t opcode)
{
    return (uint64_t)(opcode - table->first_special) / table->line_range * table->instruction_size;
}

static void run_opcode(struct table *table, struct machine *machine, const struct query *query)
{
    struct cursor *program = &table->program;
    uint8_t opcode = cursor_unsigned(program, 1);
    if (opcode >= table->first_special) {
        machine->address += special_advance(table, opcode);
        machine->row.line += table->line_base + (opcode - table->first_special) % table->line_range;
        add_row(machine, query);
        return;
    }
    switch (opcode) {
    case 0:
        run_extended(table, machine, query);
        break;
    case DW_LNS_copy:
        add_row(machine, query);
        break;
    case DW_LNS_advance_pc:
        machine->address += cursor_leb128(program, false) * table->instruction_size;
        break;
    case DW_LNS_const_add_pc:
        machine->address += special_advance(table, LAST_OPCODE);
        break;
    case DW_LNS_fixed_advance_pc:
        machine->address += cursor_unsigned(program, 2);
        break;
    case DW_LNS_advance_line:
        machine->row.line += cursor_leb128(program, true);
        break;
    case DW_LNS_set_file:
        machine->row.file = cursor_leb128(program, false);
        break;
    default:
        for (int i = 0; i < table->operand_counts[opcode - 1]; i++)
            cursor_leb128(program, false);
    }
}

void find_line_rows(struct cursor section, uint64_t offset, const struct named_address *addresses,
                    size_t count, struct line_row *rows)
{
    struct query query = {addresses, count, rows};
    struct machine machine = sequence_start;
    struct table table;
    cursor_take(&section, offset);
    if (!read_header(section, &table))
        return;
    while (table.program.next < table.program.end)
        run_opcode(&table, &machine, &query);
}
