/* What each function has cost so far, in all threads and in each. */
#pragma once

#include "profile/profile.h"

struct cost {
    char *function;
    char *thread;     /* its name, or NULL for all threads */
    bool is_own_code; /* a row of the table that charges the system's code to its callers */
    int64_t flat, cumulative;
};

/* It is counted, as a GAtomicRcBox, and does not change once it is shared. */
typedef struct totals {
    GHashTable *costs; /* a set of struct cost */
    int64_t sum;       /* nanoseconds */
    int64_t elapsed;   /* that it covers, in microseconds */
    unsigned processes;
} Totals;

/* `earlier` may be NULL. */
Totals *totals_new(const Totals *earlier);
void totals_release(void *totals);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Totals, totals_release)

/* Names the profile's frames, and adds it. Fails unless it measures time. */
bool totals_add(Totals *totals, Profile *profile, const char *sysroot, GError **error);

/* The same function and thread in `totals`, which may be NULL; zeros if it has none. */
struct cost totals_find(const Totals *totals, const struct cost *like);
