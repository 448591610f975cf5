/* Follows threads from their first instruction of the host's to their last. */
#pragma once

#include "sample/threads.h"

/* Call it once before the rest. Not signal-safe. */
void thread_life_init(void);

/* The calling thread's record, made if need be; NULL if there is no memory. Once signals are
 * borrowed, it also gives the thread its signal stack and its timer. Not signal-safe. */
struct thread *thread_life_announce(void);

/* The same for a thread of the library's, which is counted but never sampled. */
void thread_life_announce_own(void);

/* Set once the main thread has called pthread_exit. */
extern atomic_bool thread_life_main_has_ended;

/* A record for a thread about to be created, or NULL. Pass it as the argument of
 * thread_life_begin, or to thread_life_cancel if the thread could not be made. */
struct thread *thread_life_prepare(void *(*routine)(void *), void *argument);
void *thread_life_begin(void *record);
void thread_life_cancel(struct thread *thread);
