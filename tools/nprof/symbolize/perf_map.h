/* Names generated code from /tmp/perf-PID.map, which JIT compilers write for profilers. */
#pragma once

#include "profile/profile.h"

/* Names the locations that have no name and lie in no file. `sysroot` may be NULL. */
void apply_perf_map(Profile *profile, const char *sysroot);
