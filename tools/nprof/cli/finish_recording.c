#include "cli/finish_recording.h"

#include "cli/generate.h"
#include "cli/output.h"
#include "load/runs.h"
#include "profile/diagnostics.h"
#include "read/read.h"
#include "record/pack.h"
#include "record/record_summary.h"
#include "record/survivors.h"
#include "transform/samples.h"

#include <sys/stat.h>
#include <unistd.h>

/* More time than a wrapper takes to find that its command is missing. */
#define WRAPPER_NANOSECONDS (BILLION / 5)

/* The Python package has the same table. */
static const struct {
    const char *suffix, *report;
} reports[] = {{".html", "html"}, {".htm", "html"}, {".svg", "flame"}, {".pb.gz", "proto"}};

static const struct report *report_for(const char *output)
{
    g_autofree char *name = g_ascii_strdown(output, -1);
    for (size_t index = 0; index < G_N_ELEMENTS(reports); index++)
        if (g_str_has_suffix(name, reports[index].suffix))
            return report_find(reports[index].report);
    return NULL;
}

char *raw_path_for(const char *output)
{
    return g_strconcat(output, report_for(output) ? ".raw" : NULL, NULL);
}

static const char *path_at(const GPtrArray *files, size_t index)
{
    return ((struct recorded_file *)files->pdata[index])->path;
}

static bool is_own(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && status.st_uid == geteuid();
}

/* Like the library's files, a new one is its owner's alone, and another user's link in /tmp is not
 * followed. */
static bool create_private(const char *path, const char *bytes, size_t size, GError **error)
{
    return g_file_set_contents_full(path, bytes, (gssize)size, G_FILE_SET_CONTENTS_CONSISTENT, 0600,
                                    error);
}

bool write_raw_file(const char *path, GBytes *contents, GError **error)
{
    size_t size;
    const char *bytes = g_bytes_get_data(contents, &size);
    bool is_device = g_str_has_prefix(path, "/dev/") && g_file_test(path, G_FILE_TEST_EXISTS);
    return (is_own(path) || is_device ? write_output_file : create_private)(path, bytes, size,
                                                                            error);
}

/* Puts `contents` at `path`, and then removes the other `files`. */
static bool replace_files(const GPtrArray *files, const char *path, GBytes *contents,
                          GError **error)
{
    size_t size;
    const char *bytes = g_bytes_get_data(contents, &size);
    bool is_checked = g_str_equal(path, path_at(files, 0)); /* by the library, as it wrote there */
    if (!(is_checked ? write_output_file : create_private)(path, bytes, size, error))
        return false;
    for (size_t index = is_checked; index < files->len; index++)
        unlink(path_at(files, index));
    return true;
}

/* Another run may be writing to the path, or a process of this one. */
static const char *choose_place(FileIndex *index, const char *raw_path, const GPtrArray *files)
{
    struct recorded_file *present = file_index_get(index, raw_path);
    if (present == files->pdata[0] || !g_file_test(raw_path, G_FILE_TEST_EXISTS))
        return raw_path;
    g_autoptr(GPtrArray) ended = g_ptr_array_new();
    g_autoptr(GPtrArray) running = g_ptr_array_new();
    g_ptr_array_add(ended, present);
    if (g_file_test(raw_path, G_FILE_TEST_IS_REGULAR))
        separate_running(ended, running);
    const struct recorded_file *first = files->pdata[0];
    bool is_free = g_file_test(raw_path, G_FILE_TEST_IS_REGULAR) && !running->len &&
                   present->origin.modified < first->origin.start_time;
    return is_free ? raw_path : first->path;
}

/* `coming` is from list_coming_files. Returns whether there are any. */
static bool tell_of_running(const GPtrArray *running, const GPtrArray *coming, const char *path)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    for (size_t index = 0; index < running->len; index++)
        g_ptr_array_add(paths, (void *)path_at(running, index));
    for (size_t index = 0; index < coming->len; index++)
        if (!g_ptr_array_find_with_equal_func(paths, coming->pdata[index], g_str_equal, NULL))
            g_ptr_array_add(paths, coming->pdata[index]);
    g_autofree char *list = brief_list(paths);
    if (paths->len)
        warn_user("processes that are still running go on writing %s; nprof reads that along "
                  "with %s",
                  list, path);
    return paths->len > 0;
}

static const char *other_reports_for(const Profile *profile)
{
    if (g_str_equal(profile_sample_type(profile, profile->default_sample_type)->type, "wall"))
        return "or -locks for contention, -timeline or -web for spikes";
    return profile->processes->len > 1 ? "or -processes, -flame, -web" : "or -svg, -flame, -web";
}

static bool finish_time(FileIndex *index, const char *path, GPtrArray *files,
                        const GPtrArray *coming, struct finishing run, GError **error)
{
    g_autoptr(GPtrArray) running = g_ptr_array_new();
    if (!run.is_over)
        separate_running(files, running);
    if (!files->len || g_ptr_array_find(running, file_index_get(index, path), NULL)) {
        tell_of_running(running, coming, path);
        return true;
    }
    const char *place = choose_place(index, path, files);
    g_autoptr(Profile) sum = NULL;
    g_autoptr(GBytes) packed = pack_run(files, run.sysroot, &sum, error);
    if (!packed || !replace_files(files, place, packed, error)) {
        g_prefix_error(error, "the profiles stay as they were recorded, at %s: ", path);
        return false;
    }
    tell_totals(place, sum);
    if (tell_of_running(running, coming, place) || sum->samples->len)
        tell_how_to_view(place, NULL, other_reports_for(sum));
    return true;
}

static bool write_report(const GPtrArray *files, const char *output, const char *sysroot,
                         GError **error)
{
    struct options options;
    options_init(&options);
    options.report = report_for(output);
    options.output = output;
    options.sources.sysroot = sysroot ?: "";
    for (size_t index = 0; index < files->len; index++)
        g_ptr_array_add(options.sources.files, (void *)path_at(files, index));
    g_autoptr(Profile) profile = load_profile(&options.sources, "", true, error);
    bool is_new = profile && !is_own(output);
    bool is_written = profile && (!is_new || create_private(output, "", 0, error)) &&
                      generate_report(profile, &options, false, error);
    if (is_written)
        tell_totals(output, profile);
    else if (is_new)
        unlink(output);
    options_deinit(&options);
    return is_written;
}

static bool finish_report(GPtrArray *files, const GPtrArray *coming, const char *raw_path,
                          const char *output, struct finishing run, GError **error)
{
    g_autoptr(GPtrArray) running = g_ptr_array_new();
    if (!run.is_over)
        separate_running(files, running);
    g_ptr_array_extend(files, running, NULL, NULL);
    g_autoptr(GPtrArray) latest = g_ptr_array_copy(files, NULL, NULL);
    keep_latest_dumps(latest);
    if (!write_report(latest, output, run.sysroot, error)) {
        g_prefix_error(error, "the profiles stay as they were recorded, at %s: ", raw_path);
        return false;
    }
    bool goes_on = tell_of_running(running, coming, raw_path);
    for (size_t index = 0; !goes_on && index < files->len; index++)
        unlink(path_at(files, index));
    return true;
}

bool finish_recording(const char *output, struct finishing run, GError **error)
{
    g_autofree char *raw_path = raw_path_for(output);
    /* First, since those that end meanwhile leave files. */
    g_autoptr(GPtrArray) coming =
        run.is_over ? g_ptr_array_new() : list_coming_files(raw_path, run.run_id);
    g_autoptr(FileIndex) index = file_index_new();
    g_autoptr(GPtrArray) times = g_ptr_array_new();
    g_autoptr(GPtrArray) dumps = g_ptr_array_new();
    file_index_find_run(index, raw_path, run.run_id, ORIGIN_TIME, times);
    file_index_find_run(index, raw_path, run.run_id, ORIGIN_HEAP, dumps);

    bool has_time = times->len > 0, is_done = true;
    if (report_for(output) && !has_time && dumps->len)
        return finish_report(dumps, coming, raw_path, output, run, error);
    if (g_file_test(raw_path, G_FILE_TEST_EXISTS) && !g_file_test(raw_path, G_FILE_TEST_IS_REGULAR))
        warn_user("wrote %s, which is not a file", raw_path);
    else if (!has_time && !dumps->len)
        warn_user("no profile was written to %s", output);
    if (has_time)
        is_done = report_for(output) ? finish_report(times, coming, raw_path, output, run, error)
                                     : finish_time(index, raw_path, times, coming, run, error);
    if (dumps->len)
        summarize_dumps(raw_path, dumps, has_time);
    return is_done;
}

bool undo_recording(const char *path, uint64_t run_id, GBytes *earlier)
{
    g_autoptr(FileIndex) index = file_index_new();
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    file_index_find_run(index, path, run_id, ORIGIN_TIME, files);
    for (size_t each = 0; each < files->len; each++)
        g_ptr_array_add(paths, (void *)path_at(files, each));
    g_autoptr(Profile) sum =
        files->len ? read_profiles((const char **)paths->pdata, paths->len, NULL) : NULL;
    if (!sum || profile_total(sum, sum->default_sample_type, false) > WRAPPER_NANOSECONDS)
        return false;
    /* If this run did not write there, `earlier` may be half of another run's profile. */
    if (earlier && g_str_equal(path, path_at(files, 0)))
        return replace_files(files, path, earlier, NULL);
    for (size_t each = 0; each < files->len; each++)
        unlink(path_at(files, each));
    return true;
}
