#include "report/source/listing.h"

const struct report source_reports[] = {
    {.name = "list",
     .argument = "REGEX",
     .help = "the source of matching functions, with each line's cost",
     .needs_lines = true,
     .keeps_names = true,
     .write = write_source_listing},
    {.name = "disasm",
     .argument = "REGEX",
     .help = "the machine code of matching functions, with each instruction's cost",
     .needs_lines = true,
     .keeps_names = true,
     .write = write_disassembly},
    {0},
};
