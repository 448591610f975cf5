/* A seccomp filter may kill the host for a system call that we make. So we read each filter before
 * it is installed, and end profiling if it might. One that only makes calls fail is no danger. */
#pragma once

#include <linux/filter.h>
#include <stdbool.h>

/* `program` may be any pointer: libseccomp tests for the feature with NULL. */
void sandbox_expect(bool is_strict, const struct sock_fprog *program);
