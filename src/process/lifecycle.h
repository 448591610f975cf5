/* Follows the process from load to exit, through fork and exec, and announces the events of
 * base/events.h. */
#pragma once

#include "base/events.h"

/* For the constructor. */
void lifecycle_init(int count, char **arguments);
void lifecycle_finish_at_exit(void);

/* Claims the process, and readies the unwinder and the interposed functions. A profiler calls it
 * before it first starts, with none of our locks held: it takes the loader's. Returns false where
 * nothing may be recorded: under a fatal seccomp filter, or in a child that we did not see made. */
bool lifecycle_prepare(void);

/* Gives the host back the functions that were interposed at run time, until the next prepare. No
 * profiler may be running. It takes the loader's lock. */
void lifecycle_unhook(void);

/* The command line that the process started with, with secrets masked. */
const char *lifecycle_command(void);

/* The rest is signal-safe, and does nothing unless the process is ours. */
void lifecycle_before_exec(void);
void lifecycle_after_exec(void);
void lifecycle_before_losing_rights(uid_t next_user);
void lifecycle_finish(void);
void lifecycle_forbid(void);

/* Call the second in the child, if the first was true in the parent. A fork has no flags. */
bool lifecycle_follows_clone(unsigned long flags);
void lifecycle_after_fork(void);

/* The same for a child that may have namespaces of its own, and may mount over our folder. */
void lifecycle_after_clone(void);
