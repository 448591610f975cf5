#include "sample/gather.h"

#include "base/hot.h"

static int64_t read_start(const char *digits)
{
    uint64_t start = 0;
    for (; *digits; digits++)
        start = 10 * start + (*digits - '0');
    return (int64_t)start;
}

/* The context's labels go over the thread's. */
RARE static void add_python_labels(struct sample_space *space, struct sample *sample)
{
    struct labels *all = &space->joined_labels;
    all->used = 0;
    for (uint32_t i = 0; i < sample->label_count; i++)
        labels_set(all, space->labels[i].key, space->labels[i].value, space->labels[i].start);
    const char *key = space->python.labels, *limit = key + space->python.labels_length;
    int64_t start = 0;
    for (const char *value; key < limit && (value = strchr(key, '\0') + 1) < limit;
         key = strchr(value, '\0') + 1) {
        if (*key)
            labels_set(all, key, value, start);
        else
            start = read_start(value);
    }
    sample->label_count = labels_copy(all, space->labels);
}

static void add_python(struct sample_space *space, struct sample *sample)
{
    const struct python_thread *thread = &space->python;
    sample->script_frames = thread->stack.frames;
    sample->script_depth = thread->stack.depth;
    sample->is_outside_python = thread->is_outside && !thread->stack.depth && !thread->name[0];
    if (thread->greenlet_depth) {
        sample->depth = thread->greenlet_depth;
        sample->cut = FORMAT_CUT_NONE;
    }
    if (thread->stack.is_cut && sample->script_depth) {
        /* The native frames further out would seem to have called the last one that we have. */
        uint32_t depth = sample->script_frames[sample->script_depth - 1].position + 1;
        sample->depth = depth < sample->depth ? depth : sample->depth;
        sample->cut = FORMAT_CUT_DEPTH;
    }
    if (thread->name[0])
        sample->thread_name = thread->name;
    if (thread->labels_length)
        add_python_labels(space, sample);
}

HOT void gather_sample(const struct gather_request *request, struct sample_space *space,
                       struct sample *sample)
{
    bool has_python = request->wants_python && python_is_present();
    struct stack stack = {
        .frames = space->frames,
        .stack_pointers = has_python ? space->stack_pointers : NULL,
        .outer = &space->outer,
        .capacity = request->max_depth,
    };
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
    if (has_python) {
        python_read_thread(&space->python, request->thread_id, request->is_calling_thread, &stack);
        add_python(space, sample);
    }
}
