/* How much of a sample a site keeps. With less detail, many sites become one. Signal-safe. */
#pragma once

#include "record/sample.h"

enum detail {
    DETAIL_ALL,
    DETAIL_STACK,     /* its thread and the values of its labels become "[other]" */
    DETAIL_INNERMOST, /* and it keeps only a few frames, under "[other stacks]" */
    DETAIL_COUNT
};

struct reduced_sample {
    struct sample sample;
    struct script_frame script_frames[2];
    struct label labels[MAX_LABELS];
};

/* The result points into both arguments. */
const struct sample *detail_reduce(const struct sample *sample, enum detail detail,
                                   struct reduced_sample *space);
