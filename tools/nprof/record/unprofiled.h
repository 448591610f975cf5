/* Checks a recording's total against the CPU time that the kernel counted for the command. */
#pragma once

#include <stdint.h>
#include <sys/resource.h>

/* If the run's profiles have notably less CPU time than `usage`, adds the rest to one of them, as a
 * row of its own. */
void add_unprofiled_time(const char *path, uint64_t run_id, const struct rusage *usage);
