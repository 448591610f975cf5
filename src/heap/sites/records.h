/* Reads back what an encoder of sites holds. Signal-safe; the caller does the locking. */
#pragma once

#include "record/encoder.h"

/* A note, or the stack of a site. Start with all zeros. */
struct site_record {
    const uint64_t *body; /* a note's tag and words, or a stack's addresses */
    size_t length;
    enum format_kind kind; /* 0 for a stack */
    uint64_t number;       /* the stack's site plus 1, or 0 */
};

/* Returns false after the last one. The encoder must not change in between. */
bool records_next(const struct encoder *encoder, struct site_record *record);

struct decoded_sample {
    struct sample sample;
    struct script_frame script_frames[MAX_SCRIPT_DEPTH];
    struct label labels[MAX_LABELS];
};

/* The sample that made a context and the stack after it. It points into the encoder and `space`. */
const struct sample *records_decode(const struct encoder *encoder,
                                    const struct site_record *context,
                                    const struct site_record *stack, struct decoded_sample *space);
