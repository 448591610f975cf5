/* Turns the symbols of C++ and Rust into the names that their programmers wrote. */
#pragma once

#include "symbolize/symbolize.h"

/* Sets the name of each native function that still goes by its symbol, and with `force` of every
 * one that has a symbol. A name that arrives demangled in full is shortened to the same style. */
void demangle_profile(Profile *profile, enum demangle_style style, bool force);
