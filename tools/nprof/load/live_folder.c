#include "load/live_folder.h"

#include "format/folder_name.h"
#include "profile/diagnostics.h"

#include <string.h>
#include <sys/stat.h>

/* Times are in nanoseconds. */
#define SECOND INT64_C(1000000000)

/* A rotation takes a moment, and files' times come from a coarse clock. */
#define ROTATION_SLACK (SECOND / 10)

struct file {
    struct live_name name;
    char *path;
    int64_t end_time;
};

static void clear_file(void *file)
{
    g_free(((struct file *)file)->path);
}

static int compare_processes(const struct live_name *a, const struct live_name *b)
{
    // NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): it takes a file for missing
    int order = strcmp(a->host, b->host);
    order = order ? order : strcmp(a->program, b->program);
    return order ? order : (a->process_id > b->process_id) - (a->process_id < b->process_id);
}

static int compare_files(const void *left, const void *right)
{
    const struct live_name *a = left, *b = right;
    int order = compare_processes(a, b);
    return order ? order : (a->start_time > b->start_time) - (a->start_time < b->start_time);
}

/* The same process's next file, or NULL. */
static struct file *successor(const GArray *files, size_t index)
{
    struct file *file = &g_array_index(files, struct file, index);
    return index + 1 < files->len && !compare_processes(&file->name, &file[1].name) ? file + 1
                                                                                    : NULL;
}

/* The folder must be that user's, since anyone can make its name in /tmp. */
static bool links_to_fallback(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    guint64 user;
    struct stat status;
    return g_str_has_prefix(name, LIVE_FALLBACK_LINK) &&
           g_ascii_string_to_unsigned(name + strlen(LIVE_FALLBACK_LINK), 10, 1, UINT32_MAX, &user,
                                      NULL) &&
           stat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == user;
}

static bool add_files(GArray *files, const char *folder, enum live_kind kind, bool follows_links,
                      GError **error)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, error);
    if (!listing)
        return false;
    for (const char *name; (name = g_dir_read_name(listing));) {
        if (follows_links && links_to_fallback(folder, name)) {
            g_autofree char *fallback = g_build_filename(folder, name, NULL);
            if (!add_files(files, fallback, kind, false, NULL))
                warn_user("%s cannot be read, so its processes are left out", fallback);
        }
        struct file file;
        struct stat status;
        if (!live_name_read(name, &file.name) || file.name.is_capture || file.name.kind != kind)
            continue;
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0) {
            file.path = g_steal_pointer(&path);
            file.end_time =
                MAX(status.st_mtim.tv_sec * SECOND + status.st_mtim.tv_nsec, file.name.start_time);
            g_array_append_val(files, file);
        }
    }
    return true;
}

/* In order of process and time. */
static GArray *list_files(const char *folder, enum live_kind kind, GError **error)
{
    g_autoptr(GArray) files = g_array_new(false, false, sizeof(struct file));
    g_array_set_clear_func(files, clear_file);
    if (!add_files(files, folder, kind, true, error))
        return NULL;
    g_array_sort(files, compare_files);
    /* A copy of the folder may have lost the times of its files. */
    for (size_t index = 0; index < files->len; index++) {
        struct file *file = &g_array_index(files, struct file, index);
        const struct file *next = successor(files, index);
        file->end_time = next ? MIN(file->end_time, next->name.start_time) : file->end_time;
    }
    return g_steal_pointer(&files);
}

static bool is_in_span(const struct file *file, const struct folder_query *query)
{
    return file && file->name.start_time < query->until && file->end_time > query->since;
}

/* A process whose last dump is older than this had ended before the newest dump was written. */
static int64_t earliest_end_if_running(const GArray *files, const struct folder_query *query)
{
    int64_t newest = 0, interval = 0;
    for (size_t index = 0; index < files->len; index++) {
        const struct file *file = &g_array_index(files, struct file, index);
        if (is_in_span(file, query)) {
            newest = MAX(newest, file->end_time);
            interval = MAX(interval, file->end_time - file->name.start_time);
        }
    }
    return newest - interval - ROTATION_SLACK;
}

/* A container that restarts keeps its host name and its process id, and so does an exec. */
static bool is_same_run(const struct file *a, const struct file *b)
{
    return read_origin(a->path).start_time == read_origin(b->path).start_time;
}

/* Each dump counts from the start of its process, so the last one stands for them all. */
static void select_dumps(const GArray *files, const struct folder_query *query, GPtrArray *paths,
                         GPtrArray *earlier)
{
    bool is_cumulative = g_str_has_prefix(query->sample_type, "alloc");
    int64_t least_end = is_cumulative ? 0 : earliest_end_if_running(files, query);
    for (size_t index = 0; index < files->len; index++) {
        const struct file *file = &g_array_index(files, struct file, index);
        const struct file *next = successor(files, index);
        bool goes_on = is_in_span(next, query) && (!is_cumulative || is_same_run(file, next));
        if (is_in_span(file, query) && !goes_on && file->end_time >= least_end)
            g_ptr_array_add(paths, g_strdup(file->path));
        else if (!is_in_span(file, query) && goes_on && is_cumulative)
            g_ptr_array_add(earlier, g_strdup(file->path));
    }
}

static char *format_time(int64_t time)
{
    g_autoptr(GDateTime) date = g_date_time_new_from_unix_local(time / SECOND);
    return g_date_time_format(date, "%FT%T%:z");
}

static bool fail_for_empty_span(const char *folder, const GArray *files, GError **error)
{
    int64_t first = INT64_MAX, last = 0;
    for (size_t index = 0; index < files->len; index++) {
        first = MIN(first, g_array_index(files, struct file, index).name.start_time);
        last = MAX(last, g_array_index(files, struct file, index).end_time);
    }
    g_autofree char *from = format_time(first), *to = format_time(last);
    return fail(error, "%s has no profile in that span of time; its files run from %s to %s",
                folder, from, to);
}

/* The end of the last file in the span, or 0. */
static int64_t newest_in_span(const GArray *files, const struct folder_query *query)
{
    int64_t newest = 0;
    for (size_t index = 0; index < files->len; index++)
        if (is_in_span(&g_array_index(files, struct file, index), query))
            newest = MAX(newest, g_array_index(files, struct file, index).end_time);
    return newest;
}

/* CPU time and wall time do not add up. Unless the sample type says which, the newest decides. */
static GArray *list_time_files(const char *folder, const struct folder_query *query, GError **error)
{
    bool wants_wall =
        g_strv_contains((const char *[]){"wall", "blocking", NULL}, query->sample_type);
    if (wants_wall || g_str_equal(query->sample_type, "cpu"))
        return list_files(folder, wants_wall ? LIVE_WALL : LIVE_CPU, error);
    g_autoptr(GArray) cpu = list_files(folder, LIVE_CPU, error);
    g_autoptr(GArray) wall = cpu ? list_files(folder, LIVE_WALL, error) : NULL;
    if (!wall)
        return NULL;
    int64_t newest_cpu = newest_in_span(cpu, query), newest_wall = newest_in_span(wall, query);
    bool is_wall = newest_wall > newest_cpu || !cpu->len;
    if (newest_cpu && newest_wall)
        warn_user("%s has both CPU and wall profiles; reading the %s ones, and -sample_index=%s "
                  "reads the others",
                  folder, is_wall ? "wall" : "CPU", is_wall ? "cpu" : "wall");
    return is_wall ? g_steal_pointer(&wall) : g_steal_pointer(&cpu);
}

bool folder_select(const char *folder, const struct folder_query *query, GPtrArray *paths,
                   GPtrArray *names, GPtrArray *earlier, GError **error)
{
    bool is_heap = is_heap_sample_type(query->sample_type);
    g_autoptr(GArray) files =
        is_heap ? list_files(folder, LIVE_HEAP, error) : list_time_files(folder, query, error);
    if (!files)
        return false;
    if (!files->len)
        return folder_list_profiles(folder, query, names, error);
    size_t count_before = paths->len;
    if (is_heap)
        select_dumps(files, query, paths, earlier);
    for (size_t index = 0; !is_heap && index < files->len; index++)
        if (is_in_span(&g_array_index(files, struct file, index), query))
            g_ptr_array_add(paths, g_strdup(g_array_index(files, struct file, index).path));
    return paths->len > count_before || fail_for_empty_span(folder, files, error);
}
