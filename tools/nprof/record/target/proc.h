/* What the text files and links in /proc say of a thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* The text of a thread's own file in /proc, or "". The caller frees it. */
char *proc_read(pid_t thread, const char *name);

/* The last number on the line "KEY:" of such a text, or 0. */
uint64_t proc_number(const char *text, const char *key, int base);

/* The letter in "State:" of a status text; 0 if the thread is gone or a zombie. */
char proc_state(const char *status);

/* A number in /proc/ID/stat, counted as in proc(5), from the fourth on; or 0. */
uint64_t proc_stat_field(pid_t thread, int field);

/* The id by which a thread knows itself, given its status text. */
pid_t proc_inner_id(const char *status);

/* The command line with its secrets masked, or else the name. The caller frees it. */
char *proc_command(pid_t thread);

bool proc_shares_our_mounts(pid_t thread);
