#include "profiler/live/captures.h"

#include "base/hot.h"
#include "profiler/live/live_settings.h"

#include <string.h>

LARGE struct capturer shared_capturer;

int capturer_start(struct capturer *capturer, struct profiler_options *options,
                   const struct live_folder *folder, char id[LIVE_NAME_SIZE])
{
    char path[PATH_MAX];
    live_new_id(options->kind, true, time_now(CLOCK_REALTIME), id);
    live_folder_join(folder, id, path);
    options->path = path;
    options->ends_at_fork = true;
    int error = profiler_start(&capturer->profiler, options, NULL);
    options->path = NULL;
    /* Nobody can stop it before they have the id. */
    if (!error)
        capturer->folder = *folder;
    return error;
}

static int find(struct profiler_handle handle, const char *id, struct profiler_handle *found)
{
    HOLD_PROFILER_OR_RETURN(handle, PROFILER_RUNNING);
    const char *last_slash = strrchr(handle.profiler->path, '/');
    if (last_slash && text_equals(last_slash + 1, id))
        *found = profiler_current(handle.profiler);
    return 0;
}

struct profiler_handle capturer_find(struct capturer *capturer, const char *id)
{
    struct profiler_handle found = {0};
    if (id)
        find((struct profiler_handle){.profiler = &capturer->profiler}, id, &found);
    return found;
}
