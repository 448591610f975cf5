/* The wrappers that syscall() needs too. Each takes what to call in the end, since a raw call must
 * not reach another library's definition of the function: that may be calling syscall() itself. */
#pragma once

#include "base/libc/next.h"

int interpose_close_range(__typeof__(close_range) *next, unsigned first, unsigned last, int flags);
int interpose_execve(__typeof__(execve) *next, const char *path, char *const arguments[],
                     char *const environment[]);
int interpose_execveat(__typeof__(execveat) *next, int directory, const char *path,
                       char *const arguments[], char *const environment[], int flags);
int interpose_sigaltstack(__typeof__(sigaltstack) *next, const stack_t *stack, stack_t *previous);

/* Call it before dup2 or dup3. Returns false, with errno set, if that must fail. */
bool interpose_expect_dup(int file, int number);
