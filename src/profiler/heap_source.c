#include "profiler/heap_source.h"

#include "base/message.h"
#include "heap/blocks.h"
#include "heap/dump/dump_text.h"
#include "heap/hooks.h"
#include "process/lifecycle.h"
#include "python/python.h"

#include <stdlib.h>
#include <string.h>

static atomic_bool sees_only_mappings;

static int prepare(const struct profiler_options *options)
{
    if (!blocks_prepare())
        return ENOMEM;
    python_prepare(options->filter.wants_python);
    /* Every way to free is hooked before the first sample is taken. */
    if (!heap_hooks_acquire() && !atomic_exchange(&sees_only_mappings, true))
        message("the heap profile will have no stacks for malloc, which is part of the program; "
                "link the program with -lnprof, or its allocator as a shared library");
    return 0;
}

static int open_heap(struct profiler *profiler)
{
    struct profiler_options *options = &profiler->options;
    if (options->filter.max_depth > MAX_HEAP_DEPTH)
        options->filter.max_depth = MAX_HEAP_DEPTH;
    options->filter.source_selects_threads = filter_takes_every_thread(&options->filter);
    if (!options->is_numbered && !options->rotates)
        options->run_flags |= FORMAT_RUN_BLOCK;
    struct dump_options dumps = {
        .path = options->rotates ? NULL : options->path,
        .is_numbered = options->is_numbered,
        .is_child = options->claim == OUTPUT_CHILD,
        .intervals = options->is_numbered ? options->intervals : (struct dump_intervals){0},
        .most_kept = options->most_kept,
    };
    struct heap_options sampling = {
        .sample_bytes = options->sample_bytes,
        .max_size = options->max_size,
        .stays_on = options->rotates || !options->path,
        .sees_only_mappings = sees_only_mappings,
        .has_alarm = dumps.intervals.time,
        .filter = &options->filter,
        .origin = {lifecycle_command(), options->run_id, options->run_flags},
    };
    int error = dumps_open(&profiler->heap, &sampling, &dumps);
    return error || !options->rotates ? error : dumps_rotate(&profiler->heap, options->path);
}

static int rotate_heap(struct profiler *profiler)
{
    return dumps_rotate(&profiler->heap, profiler->options.path);
}

static int write_heap(struct profiler *profiler, const char *path)
{
    return dumps_write(&profiler->heap, path);
}

static int close_heap(struct profiler *profiler, enum profiler_ending ending, bool *has_samples)
{
    struct heap_output *output = &profiler->heap;
    *has_samples = dumps_describe(output, NULL).samples > 0;
    if (ending == END_OF_PROCESS)
        dumps_write_last(output);
    int error =
        ending == END_WITH_LAST_WRITE && profiler->options.path ? dumps_write(output, NULL) : 0;
    dumps_close(output, ending == END_WITHOUT_LAST_DUMP);
    return error;
}

static void comment_heap(struct profiler *profiler, const char *text)
{
    HOLD(&heap_lock);
    encoder_comment(&profiler->heap.profile.sites.permanent, text);
}

static void describe_heap(struct profiler *profiler, struct profiler_status *status,
                          struct text *path)
{
    if (status->is_running)
        status->heap = dumps_describe(&profiler->heap, path);
}

const struct source heap_source = {
    .prepare = prepare,
    .clean_up = heap_hooks_release,
    .open = open_heap,
    .rotate = rotate_heap,
    .write = write_heap,
    .close = close_heap,
    .comment = comment_heap,
    .describe = describe_heap,
};

static int compose(struct profiler_handle handle, struct buffer *buffer, size_t *length)
{
    HOLD_PROFILER_OR_RETURN(handle, PROFILER_RUNNING);
    *length = dumps_compose(&handle.profiler->heap, buffer);
    return *length ? 0 : ENOMEM;
}

int heap_source_get_dump(struct profiler_handle handle, char **text)
{
    struct buffer buffer = {0};
    size_t length;
    int error = compose(handle, &buffer, &length);
    *text = error ? NULL : malloc(length + 1);
    if (*text)
        *(char *)mempcpy(*text, buffer.data, length) = '\0';
    buffer_deinit(&buffer);
    return error ? error : *text ? 0 : ENOMEM;
}
