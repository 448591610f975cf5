/* The functions of <nprof/capture.h>. */
#include "api/options.h"
#include "base/message.h"
#include "base/signal_set.h"
#include "base/text.h"
#include "profiler/live/captures.h"
#include "profiler/live/folder_limit.h"
#include "profiler/live/live_settings.h"
#include "profiler/time_source.h"
#include "unwind/objects.h"

#include <errno.h>
#include <nprof/capture.h>
#include <string.h>

enum {
    MOST_WAIT_FRAMES = 256,
    LONGEST_COMMENT = 1024
};

static int choose_folder(const char *directory, struct live_folder *folder,
                         struct nprof_error *error)
{
    *folder = live_settings()->folder;
    if (!directory || !directory[0])
        return 0;
    folder->is_private = false;
    return path_make_absolute(directory, folder->path, sizeof folder->path)
               ? 0
               : public_fail(error, ENAMETOOLONG, "the directory's path is too long");
}

static int describe(const struct live_folder *folder, const char *id, struct nprof_capture *callers,
                    struct nprof_error *error)
{
    struct nprof_capture capture = {0};
    struct text text = TEXT_IN(capture.id);
    text_add(&text, id);
    live_folder_join(folder, id, capture.path);
    return public_write_struct(callers, &capture, sizeof capture, error);
}

static int read_options(const struct nprof_capture_options *given, struct profiler_options *options,
                        struct nprof_error *error)
{
    static const enum live_kind kinds[] = {[NPROF_CAPTURE_CPU] = LIVE_CPU,
                                           [NPROF_CAPTURE_WALL] = LIVE_WALL,
                                           [NPROF_CAPTURE_HEAP] = LIVE_HEAP};
    if (given->kind >= ARRAY_SIZE(kinds))
        return public_fail(error, EINVAL, "kind is not an enum nprof_capture_kind");
    *options = live_settings()->options;
    options->kind = kinds[given->kind];
    options->filter.takes_native_threads = given->native_threads;
    struct given_options shared = {.label_key = given->label_key,
                                   .label_value = given->label_value,
                                   .sample_bytes = given->sample_bytes,
                                   .frequency = given->frequency};
    return public_apply_options(&shared, options, error);
}

EXPORT int nprof_capture_start(const struct nprof_capture_options *callers_options,
                               struct nprof_capture *capture, struct nprof_error *error)
{
    struct nprof_capture_options given;
    struct profiler_options options;
    struct live_folder folder;
    int code = public_read_struct(&given, sizeof given, callers_options, error);
    if (code || (code = read_options(&given, &options, error)) ||
        (code = choose_folder(given.directory, &folder, error)) ||
        (code = describe(&folder, "", capture, error))) /* finds a bad struct before the start */
        return code;

    char id[LIVE_NAME_SIZE];
    if (!(code = live_folder_make(&folder)) &&
        !(code = capturer_start(&shared_capturer, &options, &folder, id)))
        return describe(&folder, id, capture, error);
    if (code == EBUSY)
        return public_fail(error, code, "another capture is running");
    return public_fail(error, code, "cannot capture into ", folder.path, ": ", error_text(code));
}

EXPORT int nprof_capture_stop(const char *id, struct nprof_error *error)
{
    struct live_name name;
    struct profiler_handle handle = capturer_find(&shared_capturer, id);
    /* Once it has stopped, the next capture may take its place. */
    struct live_folder folder = shared_capturer.folder;
    int code =
        id && live_name_read(id, &name) ? profiler_stop(handle, END_WITH_LAST_WRITE, NULL) : ESRCH;
    if (code == ESRCH)
        return public_fail(error, code, "that capture is not running");
    live_folder_trim(&folder, name.start_time);
    return code ? public_fail(error, code, "the capture cannot be written: ", error_text(code)) : 0;
}

EXPORT int nprof_capture_comment(const char *id, const char *text, struct nprof_error *error)
{
    if (!text || strlen(text) > LONGEST_COMMENT)
        return public_fail(error, EINVAL, "the text is NULL, or longer than 1024 bytes");
    return profiler_comment(capturer_find(&shared_capturer, id), text)
               ? public_fail(error, ESRCH, "that capture is not running")
               : 0;
}

static int refuse_wait(struct nprof_error *error)
{
    return public_fail(error, ESRCH, "that is not a running wall capture");
}

EXPORT int nprof_capture_wait(const char *id, const struct nprof_frame *frames, size_t count,
                              int64_t nanoseconds, struct nprof_error *error)
{
    struct profiler_handle handle = capturer_find(&shared_capturer, id);
    if (!handle.profiler)
        return refuse_wait(error);
    if (nanoseconds < 0 || (count && !frames))
        return public_fail(error, EINVAL, "the time is negative, or the frames are NULL");
    struct script_frame copies[MOST_WAIT_FRAMES];
    size_t depth = count < MOST_WAIT_FRAMES ? count : MOST_WAIT_FRAMES;
    for (size_t i = 0; i < depth; i++)
        copies[i] = (struct script_frame){frames[i].function ? frames[i].function : "",
                                          frames[i].file ? frames[i].file : "", frames[i].line,
                                          frames[i].first_line, .position = 0};
    /* The format wants a native frame. This function is the root of all such stacks. */
    BLOCK_SIGNALS(saved);
    uint64_t root = objects_profile_address((uintptr_t)nprof_capture_wait);
    struct sample sample = {.frames = &root,
                            .depth = 1,
                            .script_frames = copies,
                            .script_depth = depth,
                            .cut = depth < count ? FORMAT_CUT_DEPTH : FORMAT_CUT_NONE,
                            .state = FORMAT_STATE_WAITING,
                            .thread_name = "(suspended)"};
    return time_source_add(handle, &sample, nanoseconds) ? refuse_wait(error) : 0;
}

EXPORT int nprof_capture_find(const char *directory, const char *id, struct nprof_capture *capture,
                              struct nprof_error *error)
{
    struct live_folder folder;
    char path[PATH_MAX];
    int code = choose_folder(directory, &folder, error);
    if (!code && !(id && live_folder_find(&folder, id, path)))
        return public_fail(error, ENOENT, "there is no such capture");
    return code ? code : describe(&folder, id, capture, error);
}

EXPORT int nprof_capture_list(const char *directory, char **json, struct nprof_error *error)
{
    struct live_folder folder;
    if (!json)
        return public_fail(error, EINVAL, "json is NULL");
    int code = choose_folder(directory, &folder, error);
    if (!code && !(*json = live_folder_describe(&folder)))
        return public_fail(error, ENOMEM, "there is no memory for the list");
    return code;
}
