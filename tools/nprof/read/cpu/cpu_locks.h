/* Makes a wall profile's `blocking` from what the library saw of each lock's holders.
 *
 * The waiters' samples say how much time a lock cost. The wall clock's observations divide that
 * among the threads that held it. A thread's part goes to its stacks: the one that it slept in, or
 * those of the CPU samples that found it holding the lock. */
#pragma once

#include "read/addresses.h"
#include "read/cpu/words.h"

typedef struct cpu_locks CpuLocks;

CpuLocks *cpu_locks_new(Profile *profile);
void cpu_locks_free(CpuLocks *locks);

/* Takes a struct format_lock, whose path has been looked up. */
void cpu_locks_define(CpuLocks *locks, const struct words *note, const char *path);

/* Before a sample's stack is built: pushes its leaf, if its lock gives it one. `blocking` is its
 * struct format_blocking, or has no words. `flags` are those of its context. */
void cpu_locks_begin_sample(CpuLocks *locks, uint64_t flags, const struct words *blocking,
                            StackBuilder *stack);

/* Once that sample has been added, as the profile's last. */
void cpu_locks_end_sample(CpuLocks *locks, uint64_t flags, const struct words *blocking);

/* Gives the holders their values, and removes those left with none. Call it once the timeline has
 * been read. */
void cpu_locks_finish(CpuLocks *locks);
