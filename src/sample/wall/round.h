/* One round of the wall clock's watcher, for which alone this is. Call it with signals blocked. */
#pragma once

#include <stdint.h>

/* Looks at the threads that are due, and then at the holders of the locks that threads wait for.
 * `length` is the time since the previous round. It takes the threads' locks. */
void round_run(int64_t now, int64_t length);
