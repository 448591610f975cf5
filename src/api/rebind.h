/* Interposes at run time, for when the loader has not: the library came in through dlopen, or after
 * libc. It edits the other objects' tables of imported addresses, and the symbol table of the
 * object that defines each function, so that libraries loaded later bind to us too. It cannot be
 * undone. It takes the loader's lock. */
#pragma once

#include <stddef.h>

struct rebinding {
    const char *name;
    void *original, *replacement;
};

/* Only what is bound to `original` changes, so another interposer keeps its place. */
void rebind(const struct rebinding *rebindings, size_t count);

/* Does it for every function in base/next.h. */
void rebind_interposed_functions(void);
