/* Decides which process of a service serves NPROF_LISTEN, and runs the http module in it.
 *
 * The first process serves. It respells the variable for its descendants as ADDRESS#KEY, and they
 * only serve its requests (see protocol.h). One takes the address over if it is free when its
 * program starts, or if its parent ends soon after making it, as when a service becomes a daemon.
 */
#pragma once

#include "profiler/live/folder.h"

/* Call it before main. Returns whether this process has a part in an endpoint; if not, and one was
 * asked for, it has said why on stderr. */
bool listener_start(const struct live_folder *folder);

/* Reports a lost address, or takes over a free one. Call it now and then, from one thread. */
void listener_check(void);

/* Ends the serving and the handling of requests. Call it once listener_check is no longer called.
 */
void listener_stop(void);

/* Lets a forked child serve requests. */
void listener_join(void);

/* For the child of a fork, and for the end of the process. */
void listener_after_fork(void);
void listener_finish(void);
