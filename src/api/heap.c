/* The functions of <nprof/heap.h>. */
#include "api/options.h"
#include "base/hot.h"
#include "base/message.h"
#include "profiler/children/leader.h"
#include "profiler/heap_source.h"
#include "profiler/main_heap.h"

#include <errno.h>
#include <nprof/heap.h>

/* An id is a run's number times the count of these, plus its profiler's index. Runs start at 1. */
LARGE static struct profiler profilers[NPROF_MAX_HEAP_PROFILES];

static struct profiler_handle handle_of(nprof_heap_id id)
{
    if (id == NPROF_HEAP_MAIN)
        return MAIN_HEAP_PROFILE;
    uint64_t run = id / NPROF_MAX_HEAP_PROFILES;
    return (struct profiler_handle){run ? &profilers[id % NPROF_MAX_HEAP_PROFILES] : NULL, run};
}

static int start_any(const struct profiler_options *options, nprof_heap_id *id)
{
    int code = EBUSY;
    struct profiler_handle handle;
    for (size_t i = 0; code == EBUSY && i < NPROF_MAX_HEAP_PROFILES; i++)
        if (!(code = profiler_start(&profilers[i], options, &handle)))
            *id = handle.run * NPROF_MAX_HEAP_PROFILES + i;
    return code;
}

static int read_options(const struct nprof_heap_options *given, struct profiler_options *options,
                        struct nprof_error *error)
{
    *options = profiler_options_read();
    options->kind = LIVE_HEAP;
    options->path = given->prefix ? given->prefix : given->path;
    options->is_numbered = given->prefix;
    if (given->path && given->prefix)
        return public_fail(error, EINVAL, "give a path or a prefix, not both");
    if (options->path && !options->path[0])
        return public_fail(error, EINVAL, "the path or prefix is empty");
    struct given_options shared = {.threads = given->threads,
                                   .label_key = given->label_key,
                                   .label_value = given->label_value,
                                   .max_size = given->max_size,
                                   .sample_bytes = given->sample_bytes,
                                   .max_depth = given->max_depth,
                                   .python = given->python};
    return public_apply_options(&shared, options, error);
}

EXPORT int nprof_heap_start(const struct nprof_heap_options *callers_options, nprof_heap_id *id,
                            struct nprof_error *error)
{
    struct nprof_heap_options given;
    struct profiler_options options;
    int code = public_read_struct(&given, sizeof given, callers_options, error);
    if (code || (code = read_options(&given, &options, error)))
        return code;
    code = id ? start_any(&options, id) : profiler_start(&main_heap_profiler, &options, NULL);
    if (code == EBUSY)
        return public_fail(error, code,
                           id ? "too many heap profiles are being recorded"
                              : "the main heap profile is already being recorded",
                           "; stop one first");
    return code ? public_fail(error, code, "cannot profile the heap", options.path ? " into " : "",
                              options.path ? options.path : "", ": ", error_text(code))
                : 0;
}

static int explain(int code, const char *path, struct nprof_error *error)
{
    if (code == ESRCH)
        return public_fail(error, code, "that heap profile is not being recorded");
    return code ? public_fail(error, code, "cannot write ", path ? path : "a heap dump", ": ",
                              error_text(code))
                : 0;
}

EXPORT int nprof_heap_dump(nprof_heap_id id, const char *path, struct nprof_error *error)
{
    int code = path && !path[0] ? EINVAL : profiler_write(handle_of(id), path);
    if (code == EINVAL && (!path || !path[0]))
        return public_fail(error, code, "there is no path to write the heap dump to");
    if (!path)
        leader_pass_on(handle_of(id));
    return explain(code, path, error);
}

EXPORT int nprof_heap_get_dump(nprof_heap_id id, char **text, struct nprof_error *error)
{
    if (!text)
        return public_fail(error, EINVAL, "text is NULL");
    return explain(heap_source_get_dump(handle_of(id), text), NULL, error);
}

EXPORT int nprof_heap_stop(nprof_heap_id id, struct nprof_error *error)
{
    int code = profiler_stop(handle_of(id), END_WITH_LAST_WRITE, NULL);
    leader_pass_on(handle_of(id));
    return explain(code, NULL, error);
}

EXPORT int nprof_heap_get_statistics(nprof_heap_id id, struct nprof_heap_statistics *callers,
                                     struct nprof_error *error)
{
    struct nprof_heap_statistics statistics = {0};
    struct text path = TEXT_IN(statistics.path);
    struct profiler_status status = profiler_describe(handle_of(id), &path);
    if (!status.is_running)
        return explain(ESRCH, NULL, error);
    statistics.sample_bytes = status.heap.sample_bytes;
    statistics.samples = status.heap.samples;
    statistics.in_use_bytes = status.heap.total.in_use.bytes;
    statistics.in_use_objects = whole_objects(status.heap.total.in_use);
    statistics.allocated_bytes = status.heap.total.allocated.bytes;
    statistics.allocated_objects = whole_objects(status.heap.total.allocated);
    statistics.peak_bytes = status.heap.total.peak_bytes;
    statistics.lost_bytes = status.heap.lost_bytes;
    return public_write_struct(callers, &statistics, sizeof statistics, error);
}
