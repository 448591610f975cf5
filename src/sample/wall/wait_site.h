/* What /proc says about another thread: whether it waits, where, and how long it has queued for a
 * processor. For the wall clock's watcher alone. */
#pragma once

#include "sample/threads.h"
#include "unwind/architecture.h"

#include <sys/types.h>

/* With `may_keep_files`, it keeps files open until the thread ends; they outlast a chroot. */
void wait_site_prepare(bool may_keep_files);

/* The threads that the kernel counts in the process, or 0. */
size_t wait_site_count_threads(void);

enum wait_site {
    SITE_RUNNING, /* or runnable */
    SITE_FOUND,   /* `registers` has the stack pointer and the instruction */
    SITE_HIDDEN,  /* no /proc, or a process that has changed its user and is no longer dumpable */
    SITE_ENDED,   /* a main thread that the others have outlived */
};

struct waiting_call {
    long number; /* -1 in a page fault or a stop */
    uint64_t arguments[6];
    uintptr_t stack_pointer, instruction;
};

enum wait_site wait_site_find(pid_t thread, struct registers *registers, struct waiting_call *call);

/* Copies memory of the process that may be unmapped at any moment. */
bool wait_site_read(uintptr_t address, void *into, size_t size);

/* As sampler_gather_other, though the thread may wake and unmap the stack of a fiber. */
void wait_site_gather(struct thread *thread, const struct registers *registers,
                      struct sample_space *space, struct sample *sample);

/* All the time that the thread has been runnable but not running, up to the last time that it was
 * given a processor. 0 if the kernel does not count it. */
int64_t wait_site_queued_time(pid_t thread);
