/* glibc and libstdc++ skip their locks and atomic instructions until a process starts a thread. A
 * thread of ours would so cost a program that mostly allocates a tenth of its speed. If that thread
 * takes no lock of libc's, we put glibc's flags back as they were.
 *
 * Nothing else about the thread is hidden, and any later pthread_create sets the flags again. From
 * glibc 2.34 on, they also decide whether setuid and its kin reach every thread, so they are set
 * for the length of those calls. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>

/* A set of glibc's flags. */
typedef unsigned libc_flags;

/* Call it once, from the constructor. Without it, or if a way to change user might get past us, the
 * rest does nothing. It takes the loader's lock. */
void libc_locks_prepare(const atomic_size_t *own_thread_count);

/* These are signal-safe. The first two return the flags that said "one thread" before the call. */
libc_flags libc_locks_that_are_off(void);
libc_flags libc_locks_turn_on(void);
/* Does nothing if the kernel counts a thread other than the caller and ours. */
void libc_locks_turn_off(libc_flags flags);

/* For a call that glibc must repeat in each thread. */
#define IN_EVERY_THREAD(call)                                                                      \
    ({                                                                                             \
        libc_flags were_off = libc_locks_turn_on();                                                \
        __auto_type result = (call);                                                               \
        libc_locks_turn_off(were_off);                                                             \
        result;                                                                                    \
    })
