#include "heap/sites/detail.h"

#include <string.h>

/* Enough to get out of most containers, and too few for recursion to vary much. */
enum {
    INNERMOST_FRAMES = 4
};

static const char OTHER[] = "[other]";
static const struct script_frame ROOT = {"[other stacks]", "", .position = UINT32_MAX};

static void keep_innermost(struct reduced_sample *space)
{
    struct sample *sample = &space->sample;
    sample->depth = sample->depth < INNERMOST_FRAMES ? sample->depth : INNERMOST_FRAMES;
    sample->cut = FORMAT_CUT_NONE;
    uint32_t script_depth = 0;
    if (sample->script_depth)
        space->script_frames[script_depth++] = sample->script_frames[0];
    space->script_frames[script_depth++] = ROOT;
    sample->script_frames = space->script_frames;
    sample->script_depth = script_depth;
}

const struct sample *detail_reduce(const struct sample *sample, enum detail detail,
                                   struct reduced_sample *space)
{
    if (detail == DETAIL_ALL)
        return sample;
    space->sample = *sample;
    space->sample.thread_id = 0;
    space->sample.thread_name = OTHER;
    space->sample.labels = space->labels;
    for (uint32_t i = 0; i < sample->label_count; i++) {
        memcpy(space->labels[i].key, sample->labels[i].key, LABEL_KEY_SIZE);
        memcpy(space->labels[i].value, OTHER, sizeof OTHER);
    }
    if (detail == DETAIL_INNERMOST)
        keep_innermost(space);
    return &space->sample;
}
