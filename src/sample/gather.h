/* Gathers what every kind of sample says about a thread: its stack, name and labels. Signal-safe.
 */
#pragma once

#include "python/python.h"
#include "record/sample.h"
#include "sample/labels.h"
#include "unwind/unwind.h"

enum {
    MAX_STACK_DEPTH = 4096
};

/* What a sample's arrays point into. It starts as zeros, and only the part that is used becomes
 * resident. */
struct sample_space {
    struct outer_frames outer;
    struct label labels[MAX_LABELS];
    uint64_t frames[MAX_STACK_DEPTH];
    /* The rest is touched only in a Python host. */
    uintptr_t stack_pointers[MAX_STACK_DEPTH];
    struct labels joined_labels;
    struct python_thread python;
};

struct gather_request {
    const struct registers *registers;
    struct stack_extent *extent; /* or NULL */
    uint32_t max_depth;
    /* Any other thread must be off the processor, or the result is to be thrown away. */
    bool is_calling_thread;
    bool wants_python; /* see python_prepare */
    pid_t thread_id;
    const char *thread_name;     /* the kernel's; it must last as long as the sample */
    const struct labels *labels; /* or NULL */
};

void gather_sample(const struct gather_request *request, struct sample_space *space,
                   struct sample *sample);
