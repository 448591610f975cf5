/* What the forked children of a program learn from one another, by the stack that forked them. It
 * is kept in a page that they all share. Signal-safe; call it with signals blocked.
 *
 * Between fork and exec, some programs reset every signal by raw system calls, and a sample would
 * then kill them. So a child is sampled from its first instruction only once an earlier one from
 * the same site has been seen to leave our handler alone. */
#pragma once

#include "sample/cpu/pools.h"

/* Such a program reaches its exec well within this much CPU time. */
#define DELAY_AFTER_UNKNOWN_FORK (2 * MILLISECOND)

/* In a new child: returns the pool of its site's children, or NULL if the site is not known. */
struct pool_account *fork_sites_enter(void);

/* Whether the site's earlier children have ended, or executed a program, after little work. */
bool fork_sites_has_brief_children(void);

/* For that child. Call the second when a signal has come, and the third as it ends or executes. */
bool fork_sites_is_trusted(void);
void fork_sites_note_sample(void);
void fork_sites_note_end(void);

/* In the process that the others descend from, takes what their pools hold. Elsewhere, 0. */
int64_t fork_sites_take_unrecorded(void);
