/* A profile's stacks as the flame graph and the page show them: root first, with inlined calls as
 * frames of their own, and with printable names. Only what some sample reaches is here. */
#pragma once

#include "report/report.h"

struct shown_module {
    uint32_t index;
    char *name; /* "libc.so.6", "Python", or "" if unknown */
    enum function_kind kind;
    bool is_program;
    double weight; /* of all its frames */
    uint32_t color;
};

/* All the code of one name, as in -top. It counts as part of the first module seen to have it. */
struct shown_function {
    uint32_t index;
    char *name;
    struct shown_module *module;
    uint32_t color;
};

struct site {
    struct shown_function *function;
    const char *file;              /* or "" */
    int64_t line;                  /* or 0 */
    const struct mapping *mapping; /* the first seen to have it, or NULL */
    const struct function *origin; /* the profile's own; NULL for code with no name */
};

struct stacks {
    GPtrArray *modules;   /* struct shown_module, programs, then the heaviest, first */
    GPtrArray *functions; /* struct shown_function, by name */
    GArray *sites;        /* struct site */
    GArray *frames;       /* uint32_t, an index into `sites` */
    size_t *starts;       /* sample N has the frames from starts[N] up to starts[N + 1] */
    bool is_difference;   /* some samples are negative */
    bool has_base;        /* those are a whole base profile, as under -diff_base but not -base */
    bool knows_noise;     /* and transform/noise.h can say which changes mean nothing */
};

enum stack_naming {
    NAME_BY_GRANULARITY, /* a "function" is whatever the request's granularity tells apart */
    NAME_BY_FUNCTION,    /* sites keep their files and lines, whatever the granularity */
};

/* Reduces the request's profile, and borrows its strings. Fails under -mean, as means do not add
 * up to a width. Deinitialize `stacks` either way, having zeroed it first. */
bool stacks_init(struct stacks *stacks, const struct report_request *request,
                 enum stack_naming naming, GError **error);
void stacks_deinit(struct stacks *stacks);

typedef struct stacks Stacks;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Stacks, stacks_deinit)

static inline const struct site *stacks_site(const struct stacks *stacks, size_t frame)
{
    return &g_array_index(stacks->sites, struct site,
                          g_array_index(stacks->frames, uint32_t, frame));
}
