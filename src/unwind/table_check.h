/* libunwind trusts the tables: it loops, divides and indexes arrays as they say. So it is shown
 * only entries whose every instruction is known to be harmless. Signal-safe. */
#pragma once

#include "unwind/table_search.h"

bool table_entry_is_harmless(const struct table_entry *entry);

/* Steps over one instruction of such an entry. */
void table_skip_instruction(struct cursor *program);
