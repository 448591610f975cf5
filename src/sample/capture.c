#include "sample/capture.h"

void capture(const struct capture_request *request, struct capture_space *space,
             struct sample *sample)
{
    struct stack stack = {.frames = space->frames, .capacity = request->max_depth};
    unwind(request->registers, request->extent, &stack);
    *sample = (struct sample){
        .frames = stack.frames,
        .depth = stack.depth,
        .cut = stack.cut,
        .thread_id = request->thread_id,
        .thread_name = request->thread_name,
        .labels = space->labels,
        .label_count = request->labels ? labels_copy(request->labels, space->labels) : 0,
    };
}
