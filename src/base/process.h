/* Whether the library's state describes the calling process. It does not in the child of vfork,
 * which shares our memory, or of a raw clone, which has a stale copy. Signal-safe. */
#pragma once

#include <stdbool.h>

/* Declares that the state is the calling process's. */
void process_claim(void);

/* Makes process_is_ours false for good, without a system call, in children too. */
void process_abandon(void);

/* Costs a system call, unless the process is unclaimed or abandoned. */
bool process_is_ours(void);

bool process_is_claimed(void);
bool process_is_abandoned(void);
