/* What the samplers hand to the recordings. */
#pragma once

#include "record/profile_format.h"

#include <stdbool.h>
#include <sys/types.h>

/* The kernel's names have 15 bytes; Python's may be longer. */
enum {
    THREAD_NAME_SIZE = 64,
    MAX_LABELS = 8,
    LABEL_KEY_SIZE = 64,
    LABEL_VALUE_SIZE = 192
};

struct label {
    char key[LABEL_KEY_SIZE], value[LABEL_VALUE_SIZE];
};

struct sample {
    const uint64_t *frames; /* as in struct stack */
    uint32_t depth;
    enum format_cut cut;
    enum format_state state;
    pid_t thread_id;
    const char *thread_name;
    const struct label *labels; /* sorted by key */
    uint32_t label_count;
};
