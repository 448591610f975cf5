/* Another process, as /proc shows it: its threads and its memory. Nothing here disturbs it. Ids are
 * those of our own pid namespace, unless they are called "inner". */
#pragma once

#include "record/target/proc.h"

#include <glib.h>

typedef struct target {
    pid_t id;
    pid_t live_thread; /* /proc/ID is nearly empty once the main thread has ended */
    char *command;     /* its command line, or its name */
    int memory;        /* /proc/ID/mem */
    GHashTable *pages; /* what target_read has read, by address */
} Target;

/* `id` may be that of any of its threads. A refusal names its cause and the remedy. */
Target *target_open(pid_t id, GError **error);
void target_free(Target *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Target, target_free)

/* The ids (pid_t) of the threads that have not ended, in rising order but the main one first. */
GArray *target_threads(const Target *target);

/* A path by which we can reach the target's root folder; NULL if that is our own. */
char *target_root(const Target *target);

/* Reads through a cache, which must be dropped whenever the memory may have changed. */
bool target_read(Target *target, uint64_t address, void *into, size_t size);
uint64_t target_word(Target *target, uint64_t address); /* 0 if it cannot be read */
void target_drop_cache(Target *target);

/* Also writes to memory that the process itself may only read or execute. */
bool target_write(Target *target, uint64_t address, const void *bytes, size_t size);
