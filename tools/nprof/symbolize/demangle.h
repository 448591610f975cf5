/* Turns the symbols of C++ and Rust into the names that their programmers wrote. */
#pragma once

#include "symbolize/symbolize.h"

/* What is not a mangled symbol comes back as it is, or shortened if it is a C++ name in full. The
 * caller frees it. */
char *demangled_name(const char *system_name, enum demangle_style style);

/* The same for a C++ function that has no symbol, from its own name and what stands before it. */
char *scoped_name(const char *scope, const char *name, enum demangle_style style);

/* Sets the name of each native function that still goes by its symbol, and with `force` of every
 * one that has a symbol. */
void demangle_profile(Profile *profile, enum demangle_style style, bool force);
