/* Decodes machine code for x86 and AArch64, whichever machine this is. */
#pragma once

#include "symbolize/module.h"

struct instruction {
    uint64_t address; /* first, for count_addresses_below() */
    uint64_t target;  /* of a direct call or jump, or 0 */
    char *text;
};

/* An array of struct instruction that covers all of `function`, and owns their text. */
GArray *decode_instructions(const ElfFile *file, struct code_range function, bool intel_syntax,
                            GError **error);
