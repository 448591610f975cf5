/* An idle process that tells whether a signal was sent to nprof alone. Nothing in a signal says
 * that it went to a whole process group or cgroup, but the witness then has it too. */
#pragma once

#include <signal.h>
#include <stdbool.h>

struct witness {
    pid_t process;
    int channel;
};

/* `signals` must be blocked. A witness outside our process group gets only what is sent to every
 * process of a service. Sets errno on failure. */
bool witness_init(struct witness *witness, const sigset_t *signals, bool is_in_our_group);
void witness_deinit(struct witness *witness);

/* For whoever reaps any child, since the id of a witness that was killed may then be reused. */
void witness_note_reaped(struct witness *witness, pid_t process);

/* Whether it had this signal from the same sender. Each one that it had counts once. The answer
 * "no" takes some milliseconds. */
bool witness_had(const struct witness *witness, const siginfo_t *signal);
