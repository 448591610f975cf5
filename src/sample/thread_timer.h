/* Each thread's CPU clock, and the timer on it that sends the sampling signal.
 *
 * The kernel checks these timers only on its tick, and signals the thread that is running, on its
 * way back from the kernel: they wake no sleeping call, but see restart.h. They end at exec, unlike
 * setitimer. There is no timer for the whole process, whose signal could go to a sleeping thread.
 * Signal-safe; the caller holds the thread's lock. */
#pragma once

#include "sample/threads.h"

/* As a delay or an interval: so short that every tick that finds the thread running counts. */
#define EVERY_TICK (20 * MICROSECOND)

/* Negative if the thread has ended. */
int64_t thread_cpu_time(const struct thread *thread);

enum {
    CALLING_THREAD = 0
};
struct tick_times thread_tick_times(pid_t id);

/* The time between the kernel's ticks. */
int64_t kernel_tick(void);

/* After `delay`, it signals on every tick. */
void thread_timer_create(struct thread *thread, int signal_number, int64_t delay);

/* The interval counts ticks, not CPU time, so that each tick has the same chance to be picked. */
void thread_timer_set(struct thread *thread, int64_t interval);

void thread_timer_delete(struct thread *thread);

/* The record that a signal of our timers names, or NULL for any other signal. */
struct thread *thread_timer_sender(const siginfo_t *details);
