/* The threads that the library starts for itself. They take none of the host's signals, are never
 * sampled, step aside where the kernel wants a single thread, and keep no finished host alive. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* It must have static storage. The members before `must_end` are the caller's. */
struct own_thread {
    const char *name;
    void (*run)(void); /* returns soon after `must_end` is set; it may be run again */
    /* Optional. The first runs in the thread, before its starter goes on. The second ends a sleep
     * other than own_thread_sleep. The third runs in whoever has stopped or paused the thread. */
    void (*prepare)(void), (*wake)(void), (*after_stop)(void);
    /* The thread gets an empty descriptor table, where the kernel allows it, so that what it opens
     * takes no number from the host. It cannot write to a recording's file, or to stderr. */
    bool wants_own_descriptors;
    /* `run` calls only what a signal handler may, and shares no pthread mutex with the host. Unless
     * it is being stopped or paused, it returns only after libc_locks_turn_on. */
    bool takes_no_libc_lock;

    atomic_int must_end;
    atomic_int is_in_run; /* ThreadSanitizer would report a thread that is left to be joined */
    _Atomic pid_t id;
    bool has_own_descriptors, was_started, is_paused, is_listed;
    struct own_thread *next;
};

/* From now on, threads that take no lock of libc's leave those off; see libc_locks.h. */
void own_threads_spare_libc_locks(void);

/* These two are not signal-safe; call them with none of our locks held. Starting first stops an
 * earlier run, and returns 0 or an error number. Stopping waits until the thread is gone. One of
 * our own threads that has been dismissed may get EAGAIN, and may stop nothing. */
int own_thread_start(struct own_thread *thread);
void own_thread_stop(struct own_thread *thread);

/* Signal-safe. */
bool own_thread_is_calling(void);

/* Tells the thread to end, and does not wait. Signal-safe. */
void own_thread_dismiss(struct own_thread *thread);

/* Waits briefly for a dismissed thread to be gone. A thread with its own descriptors must not be
 * the last in the process, since the last one runs the host's exit handlers. Signal-safe. */
void own_thread_await(const struct own_thread *thread);

/* For the thread itself, with signals as it got them. Returns false if it is to end. */
bool own_thread_sleep(struct own_thread *thread, int64_t time);

/* If the host's last thread has ended, exits as glibc would have. While any of our threads runs,
 * one that shares the host's descriptors must call it now and then, with no lock held. */
void own_threads_exit_if_alone(void);

/* Around a call that the kernel refuses in a process with threads. Not signal-safe. */
void own_threads_pause(void);
void own_threads_resume(void);
