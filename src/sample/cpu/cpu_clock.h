/* Runs a CPU timer in every thread of the process, and finds the threads that nobody announced.
 * Signal-safe; call it with signals blocked. */
#pragma once

#include "sample/threads.h"
#include "signals/signals.h"

/* For signals_borrow. */
extern const struct signal_hooks cpu_clock_hooks;

/* Set `sampler` first. For `is_one_of_many`, see struct ledger_options. */
void cpu_clock_start(bool follows_fork, bool is_one_of_many);

/* For a clock that was started with the process or the program: records the time before that. */
void cpu_clock_record_startup(void);

/* Sends no more signals, where each would stop or kill the process. Time still counts. */
void cpu_clock_stop_signalling(void);

/* Brings the records up to date with the threads that exist. */
void cpu_clock_find_threads(void);

/* Records what every thread has left unrecorded. */
void cpu_clock_settle(void);

/* Settles, and returns once no thread is taking a sample. */
void cpu_clock_stop(void);

/* For these two the caller holds threads_lock. */
void cpu_clock_add_thread(struct thread *thread);
void cpu_clock_remove_thread(struct thread *thread);

/* Around an exec by the calling thread. The first settles. */
void cpu_clock_before_exec(void);
void cpu_clock_after_exec(void);
