/* Converts amounts between units of time or of memory. Units go by Go pprof's names, in any letter
 * case, singular or plural: "ms", "Milliseconds", "kB", "bytes". */
#pragma once

#include <stdbool.h>

struct measure {
    double amount;
    const char *unit; /* the short name, "" for a plain count, or the caller's own `to` */
};

/* `to` may be "auto" or "minimum", for the largest unit in which the amount is at least 1. A `to`
 * of another kind gives seconds or bytes. An amount in an unknown unit keeps its value. */
struct measure convert_measure(double amount, const char *from, const char *to);

/* Whether `name` is a unit of time or memory. */
bool is_known_unit(const char *name);

/* Returned by value, so that `format_measure(...).text` can be an argument of printf. It has room
 * for any int64_t in nanoseconds or bytes; only the name of an unknown unit can be cut. */
struct formatted {
    char text[64];
};

/* "1.50s", "512kB", "0": converted as above, with two decimals unless both are 0. */
struct formatted format_measure(double amount, const char *from, const char *to);
