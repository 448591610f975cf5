/* A report's samples as stacks of named frames, with inlined functions spelled out, and summed
 * wherever the names are the same. */
#pragma once

#include "report/report.h"

struct named_frame {
    uint32_t index;
    const char *name; /* printable */
    const char *file; /* of the first function met with this name, or "" */
    int64_t start_line;
    bool is_python;
    const struct mapping *mapping; /* of that first function, or NULL */
};

/* Whether it is the system's or a standard library's, as -own_code takes it. */
bool named_frame_is_system(const struct named_frame *frame);

struct named_stack {
    uint32_t index; /* in `all` */
    const struct label_set
        *thread;   /* its thread's and process's labels; empty unless `by_thread` */
    int64_t value; /* after -mean and -divide_by */
    int64_t divisor;
    uint32_t depth;
    const struct named_frame *frames[]; /* the root first */
};

/* The arrays are in the order of first use, and point into the request's profile. */
typedef struct named_stacks {
    GPtrArray *frames, *all;
    GPtrArray *stacks;              /* those whose value is not 0 */
    struct named_stack **of_sample; /* by index */
} NamedStacks;

/* Reduces the profile to the request's granularity on the way. */
NamedStacks named_stacks_of(const struct report_request *request, bool by_thread);
void named_stacks_deinit(NamedStacks *named);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NamedStacks, named_stacks_deinit)
