/* The distinct pieces of code that a profile's frames stand for. Frames that a report could not
 * tell apart share one place. */
#pragma once

#include "profile/arena.h"
#include "profile/profile.h"

/* A part that is unknown, or finer than the profile's granularity, is "" or 0. */
struct place {
    const char *name, *file;
    const char *module; /* the path; kept for nameless code, or if asked for */
    uint64_t address;
    int64_t line;

    const char *title; /* all of the above, as -top shows it; not yet made printable */
    uint32_t index;    /* in `all` */
    enum function_kind kind;
    bool is_ever_inlined;
};

struct places {
    GPtrArray *all; /* struct place */
    /* Location L is at the places whose indices are in chains[starts[L]] up to, but without,
     * chains[starts[L + 1]]: at least one, the outermost function first. */
    uint32_t *starts, *chains;
    struct arena arena;
};

/* They share strings with the profile, which must outlive them. */
void places_init(struct places *places, const Profile *profile, bool by_module);
void places_deinit(struct places *places);
