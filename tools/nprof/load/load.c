#include "load/load.h"

#include "load/fetch/fetch.h"
#include "load/live_folder.h"
#include "load/runs.h"
#include "load/timestamp.h"
#include "load/unwind_tables.h"
#include "profile/diagnostics.h"
#include "read/read.h"
#include "symbolize/python/python.h"
#include "symbolize/symbolize.h"
#include "transform/compare.h"
#include "transform/filter/prune.h"
#include "transform/locks/lock_names.h"

#include <elf.h>
#include <stdio.h>

static const char *const demangle_modes[] = {
    [DEMANGLE_SHORT] = "demangle=default",
    [DEMANGLE_TEMPLATES] = "demangle=templates",
    [DEMANGLE_FULL] = "demangle=full",
    [DEMANGLE_NONE] = "demangle=none",
};

/* Go pprof's ways to choose where names come from; all of them are tried here. */
static const char *const default_modes[] = {"", "local", "fastlocal", "remote", NULL};

static bool parse_symbolize_mode(const char *mode, struct symbolize_options *options,
                                 GError **error)
{
    for (size_t style = 0; style < G_N_ELEMENTS(demangle_modes); style++) {
        if (g_str_equal(mode, demangle_modes[style])) {
            options->demangle = style;
            return true;
        }
    }
    if (g_str_equal(mode, "none") || g_str_equal(mode, "no"))
        options->disabled = true;
    else if (g_str_equal(mode, "force"))
        options->force = true;
    else if (!g_strv_contains(default_modes, mode))
        return fail(error,
                    "-symbolize takes none, force or demangle=full|templates|none, not \"%s\"",
                    mode);
    return true;
}

static bool parse_symbolize_options(const struct source_options *sources,
                                    struct symbolize_options *options, GError **error)
{
    if (*sources->sysroot && !g_file_test(sources->sysroot, G_FILE_TEST_IS_DIR))
        return fail(error, "-sysroot: %s is not a folder", sources->sysroot);
    options->sysroot = *sources->sysroot ? sources->sysroot : NULL;

    g_autofree char *lower_case = g_ascii_strdown(sources->symbolize, -1);
    g_auto(GStrv) modes = g_strsplit(lower_case, ":", -1);
    for (char **mode = modes; *mode; mode++)
        if (!parse_symbolize_mode(*mode, options, error))
            return false;
    return true;
}

bool is_binary(const char *path)
{
    /* Looking into a pipe would use up the start of a profile. */
    FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "re") : NULL;
    if (!file)
        return false;
    char magic[SELFMAG];
    bool is_elf = fread(magic, SELFMAG, 1, file) == 1 && memcmp(magic, ELFMAG, SELFMAG) == 0;
    fclose(file);
    return is_elf;
}

/* Both pprofs take such a word for a URL. */
static bool lacks_scheme(const char *source)
{
    return !g_file_test(source, G_FILE_TEST_EXISTS) &&
           g_regex_match_simple("^[^/]*:\\d+(/.*pprof.*|/?)$", source, G_REGEX_RAW, 0);
}

/* Replaces each run, folder and URL by files. `earlier` is as for folder_select. */
static GPtrArray *find_files(const GPtrArray *sources, const struct source_options *options,
                             const struct folder_query *query, GPtrArray *earlier, GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) urls = g_ptr_array_new();
    struct fetch_options fetching = {
        options->seconds, options->timeout, is_heap_sample_type(query->sample_type),
        !g_regex_match_simple("(^|:)(no|none|(fast)?local)(:|$)", options->symbolize,
                              G_REGEX_CASELESS | G_REGEX_RAW, 0)};
    bool has_folder = false;
    for (size_t index = 0; index < sources->len; index++) {
        char *source = sources->pdata[index];
        if (is_url(source)) {
            g_ptr_array_add(urls, source);
        } else if (lacks_scheme(source)) {
            /* Not quoted, since it may hold a password. */
            fail(error, "no file has a name like HOST:PORT; to fetch, put http:// in front");
            return NULL;
        } else if (g_str_equal(source, "-") || !g_file_test(source, G_FILE_TEST_IS_DIR)) {
            fetching.wants_names &= !is_binary(source);
            g_ptr_array_add(names, g_strdup(source));
        } else {
            has_folder = true;
            if (!folder_select(source, query, files, names, earlier, error))
                return NULL;
        }
    }
    select_runs(names, kind_of_sample_type(query->sample_type), files);
    if (!has_folder && (query->since > 0 || query->until < INT64_MAX))
        fail(error, "-since and -until choose among the files of a folder, and none was given");
    else if (!urls->len || fetch_profiles(urls, &fetching, files, error))
        return g_steal_pointer(&files);
    return NULL;
}

/* gperftools' files do not say which run they are from, so its children must be named. */
static void warn_of_no_samples(const char *path)
{
    g_autoptr(FileIndex) index = file_index_new();
    g_autofree char *child = read_origin(path).run_id ? NULL : file_index_find_child(index, path);
    warn_user("%s has no samples%s%s", path,
              child ? "; child processes left profiles beside it: " : "", child ?: "");
}

/* Sets `names->binary` to the one of `files` that is a program, if any, and merges the others. */
static Profile *read_side(const GPtrArray *files, struct symbolize_options *names, GError **error)
{
    const char **binary = &names->binary;
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    for (size_t index = 0; index < files->len; index++) {
        const char *path = files->pdata[index];
        if (!is_binary(path)) {
            g_ptr_array_add(paths, (void *)path);
        } else if (*binary) {
            fail(error,
                 "%s and %s are both binaries; give one, and let PPROF_BINARY_PATH name the "
                 "folder of the others",
                 *binary, path);
            return NULL;
        } else {
            *binary = path;
        }
    }
    if (!paths->len) {
        fail(error, "%s is a binary, and no profile was given with it", *binary);
        return NULL;
    }

    g_autoptr(UnwindTables) tables = unwind_tables_new(names);
    Profile *profile = read_profiles((const char *const *)paths->pdata, paths->len, error);
    if (!profile || profile->samples->len)
        return profile;
    if (paths->len == 1)
        warn_of_no_samples(paths->pdata[0]);
    else
        warn_user("none of the %u profiles has any samples", paths->len);
    return profile;
}

static struct mapping *program_of(const Profile *profile)
{
    return profile->mappings->len ? profile->mappings->pdata[0] : NULL;
}

/* Whether the BINARY that was given for `profile` is the base's too. */
static bool is_same_build(const Profile *profile, const Profile *base)
{
    const struct mapping *program = program_of(profile), *base_program = program_of(base);
    if (!program || !base_program)
        return true;
    if (*program->build_id && *base_program->build_id)
        return g_str_equal(program->build_id, base_program->build_id);
    return g_str_equal(program->path, base_program->path) ||
           !g_file_test(base_program->path, G_FILE_TEST_EXISTS);
}

/* Replaces `*profile` by the difference. */
static bool subtract_files(Profile **profile, const GPtrArray *files, struct comparison comparison,
                           const struct time_selection *times, struct symbolize_options names,
                           GError **error)
{
    if (!files->len)
        return true;
    const char *binary = g_steal_pointer(&names.binary);
    g_autoptr(Profile) base = read_side(files, &names, error);
    if (!base)
        return false;
    if (!names.binary && is_same_build(*profile, base))
        names.binary = binary;
    if (!symbolize_with_locks(base, &names, error) ||
        (times && (!select_times(*profile, times, error) || !select_times(base, times, error))))
        return false;
    g_autoptr(Profile) whole = *profile;
    *profile = subtract_profile(whole, base, &comparison, error);
    return *profile != NULL;
}

static bool subtract_base(Profile **profile, const struct source_options *options,
                          const char *sample_type, struct symbolize_options names, GError **error)
{
    struct comparison comparison = {.keeps_base_apart = options->diff_bases->len > 0,
                                    .normalize = options->normalize};
    struct folder_query everything = {sample_type, .until = INT64_MAX};
    g_autoptr(GPtrArray) files =
        find_files(comparison.keeps_base_apart ? options->diff_bases : options->bases, options,
                   &everything, NULL, error);
    return files && subtract_files(profile, files, comparison, &options->times, names, error);
}

static bool check_comparison(const struct source_options *options, GError **error)
{
    if (options->bases->len && options->diff_bases->len)
        return fail(error, "-base and -diff_base cannot be used together");
    bool has_base = options->bases->len || options->diff_bases->len;
    bool has_base_range = options->times.diff_range && *options->times.diff_range;
    if (has_base && has_base_range)
        return fail(error,
                    "-diff_range takes its base from the same run; leave out the other base");
    if (options->normalize && !has_base && !has_base_range)
        return fail(error, "-normalize needs -base or -diff_base, or -diff_range");
    return true;
}

Profile *load_profile(const struct source_options *options, const char *sample_type,
                      bool needs_lines, GError **error)
{
    struct symbolize_options names = {.needs_lines = needs_lines,
                                      .keeps_no_builds = options->is_for_export};
    struct folder_query query = {sample_type, .until = INT64_MAX};
    if (!check_comparison(options, error) || !parse_symbolize_options(options, &names, error) ||
        !parse_timestamp("since", options->since, &query.since, error) ||
        !parse_timestamp("until", options->until, &query.until, error))
        return NULL;
    g_autoptr(GPtrArray) earlier = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) files = find_files(options->files, options, &query, earlier, error);
    g_autoptr(Profile) profile = files ? read_side(files, &names, error) : NULL;
    if (!profile)
        return NULL;
    if (*options->build_id && program_of(profile)) {
        g_autofree char *build_id = g_ascii_strdown(options->build_id, -1);
        program_of(profile)->build_id = profile_intern(profile, build_id);
    }
    if (!symbolize_with_locks(profile, &names, error) ||
        !subtract_files(&profile, earlier, (struct comparison){0}, NULL, names, error) ||
        !subtract_base(&profile, options, sample_type, names, error))
        return NULL;
    prune_dropped_frames(profile);
    name_python_code(profile, &names);
    if (*options->comment)
        g_ptr_array_add(profile->comments, (void *)profile_intern(profile, options->comment));
    return g_steal_pointer(&profile);
}
