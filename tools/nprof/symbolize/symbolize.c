#include "symbolize/symbolize.h"

#include "format/attach_protocol.h"
#include "profile/diagnostics.h"
#include "symbolize/binaries.h"
#include "symbolize/cache.h"
#include "symbolize/demangle.h"
#include "symbolize/kept_builds.h"
#include "symbolize/perf_map.h"

#include <inttypes.h>
#include <math.h>

enum {
    /* Each thread holds one module's DWARF in memory. */
    MAX_THREADS = 8,
};

/* Stands for an address at which the file has no code. */
#define NO_ADDRESS UINT64_MAX

/* The work on one file, which a merged profile may have mapped many times. */
struct job {
    const struct mapping *mapping; /* the first of those */
    bool is_binary, lacks_names;
    GPtrArray *locations;

    /* What its thread leaves. */
    GArray *addresses; /* uint64_t: each location's address in the file */
    Naming *naming;    /* NULL if the file was not found */
    char *found_path, *warning;
    bool is_stripped;
};

struct batch {
    const struct symbolize_options *options;
    GPtrArray *jobs;
    struct job **job_of_mapping;
    GAsyncQueue *done; /* struct job */
};

static void free_job(void *pointer)
{
    struct job *job = pointer;
    g_ptr_array_unref(job->locations);
    g_array_unref(job->addresses);
    naming_free(job->naming);
    g_free(job->found_path);
    g_free(job->warning);
    g_free(job);
}

static guint hash_file(const void *pointer)
{
    const struct mapping *mapping = pointer;
    return g_direct_hash(mapping->path) ^ g_direct_hash(mapping->build_id);
}

static gboolean is_same_file(const void *left, const void *right)
{
    const struct mapping *a = left, *b = right;
    return a->path == b->path && a->build_id == b->build_id &&
           (*a->build_id || (a->file_size == b->file_size && a->file_modified == b->file_modified));
}

/* Whether the file, should it be found, may have more to say than the names that came with the
 * profile: it was gone or stripped then, or template arguments were left out. */
static bool may_improve(const Profile *profile, const struct location *location,
                        const struct symbolize_options *options)
{
    const struct mapping *mapping = location->mapping;
    bool is_ours = profile->processes->len > 0;
    return g_str_has_suffix(mapping->path, DELETED_SUFFIX) ||
           (is_ours && (!mapping->has_lines || options->demangle != DEMANGLE_SHORT));
}

static void plan_jobs(struct batch *batch, const Profile *profile)
{
    g_autoptr(GHashTable) job_of_file = g_hash_table_new(hash_file, is_same_file);
    for (guint i = 0; i < profile->mappings->len; i++) {
        struct mapping *mapping = profile->mappings->pdata[i];
        /* The first mapping is the program's, even where the profile does not name it. */
        if (!mapping_has_file(mapping) && !*mapping->build_id && (i > 0 || *mapping->path))
            continue;
        struct job *job = *mapping->path ? g_hash_table_lookup(job_of_file, mapping) : NULL;
        if (!job) {
            job = g_new(struct job, 1);
            *job = (struct job){.mapping = mapping,
                                .locations = g_ptr_array_new(),
                                .addresses = g_array_new(false, false, sizeof(uint64_t))};
            g_hash_table_insert(job_of_file, mapping, job);
            g_ptr_array_add(batch->jobs, job);
        }
        batch->job_of_mapping[i] = job;
    }
    for (guint i = 0; i < profile->locations->len; i++) {
        struct location *location = profile->locations->pdata[i];
        struct job *job =
            location->mapping ? batch->job_of_mapping[location->mapping->index] : NULL;
        if (!job)
            continue;
        bool lacks_name = !location->line_count || (batch->options->force && location->address);
        job->lacks_names |= lacks_name;
        if (lacks_name || (location->address && may_improve(profile, location, batch->options)))
            g_ptr_array_add(job->locations, location);
    }
}

static bool assign_binary(struct batch *batch, GError **error)
{
    g_autoptr(ElfFile) binary = elf_file_open(batch->options->binary, error);
    if (!binary)
        return false;
    g_autoptr(GPtrArray) mappings = g_ptr_array_new();
    for (guint i = 0; i < batch->jobs->len; i++)
        g_ptr_array_add(mappings, (void *)((struct job *)batch->jobs->pdata[i])->mapping);
    g_autoptr(GPtrArray) matches = match_binary(binary, mappings, batch->options);
    for (guint i = 0; i < matches->len; i++)
        batch->job_of_mapping[((struct mapping *)matches->pdata[i])->index]->is_binary = true;
    return true;
}

static void run_job(void *job_pointer, void *batch_pointer)
{
    struct job *job = job_pointer;
    struct batch *batch = batch_pointer;
    g_autoptr(Module) module =
        open_module(job->mapping, job->is_binary, batch->options, &job->warning);
    if (module) {
        for (guint i = 0; i < job->locations->len; i++) {
            const struct location *location = job->locations->pdata[i];
            uint64_t address;
            if (!elf_file_address(module_code(module), location->mapping, location->address,
                                  &address))
                address = NO_ADDRESS;
            g_array_append_val(job->addresses, address);
        }
        job->naming = module_name_addresses(module, job->addresses);
        job->is_stripped = module_is_stripped(module);
        job->found_path = g_strdup(module_code(module)->path);
    }
    g_async_queue_push(batch->done, job);
}

static void run_jobs(struct batch *batch)
{
    g_autoptr(GAsyncQueue) done = g_async_queue_new();
    batch->done = done;
    int threads = MIN(g_get_num_processors(), MAX_THREADS);
    GThreadPool *pool = g_thread_pool_new(run_job, batch, threads, false, NULL);
    size_t started = 0;
    for (guint i = 0; i < batch->jobs->len; i++) {
        struct job *job = batch->jobs->pdata[i];
        /* A program that arrives with its names is still looked for, for the sake of -disasm. */
        if (job->locations->len > 0 || job->is_binary ||
            (batch->options->needs_lines && job->mapping->has_functions))
            started += g_thread_pool_push(pool, job, NULL);
    }
    for (size_t finished = 0; finished < started; finished++) {
        progress_update("reading symbols", finished, started);
        g_async_queue_pop(done);
    }
    progress_clear();
    g_thread_pool_free(pool, false, true);
}

/* Returns false if the function has no name. */
static bool name_location(Profile *profile, struct location *location, const Naming *naming,
                          const struct named_address *address, const char *module_name,
                          enum demangle_style style)
{
    g_autofree struct line *lines = g_new(struct line, address->frame_count + 1);
    struct mapping *mapping = location->mapping;
    size_t count = 0;
    bool is_named = true;
    for (size_t i = 0; i < MAX(address->frame_count, 1); i++) {
        struct named_frame frame =
            address->frame_count ? *naming_frame(naming, address, i) : (struct named_frame){0};
        const char *name = naming_string(naming, frame.name);
        struct function function = {.name = name,
                                    .system_name = name,
                                    .file = naming_string(naming, frame.file),
                                    .start_line = frame.start_line};
        g_autofree char *made_name = NULL;
        if (frame.scope && *name && style != DEMANGLE_NONE) {
            made_name = scoped_name(naming_string(naming, frame.scope), name, style);
            function.system_name = NULL;
        } else if (!*name) {
            is_named = false;
            if (!address->function_start || location->line_count)
                break;
            made_name = g_strdup_printf("%s+0x%" PRIx64, module_name, address->function_start);
        }
        function.name = made_name ?: name;
        lines[count++] = (struct line){profile_intern_function(profile, &function), frame.line, 0};
        mapping->has_functions = mapping->has_inlined_frames = true;
        mapping->has_files |= frame.file != 0;
        mapping->has_lines |= frame.line != 0;
    }
    if (count > 0)
        profile_set_lines(profile, location, lines, count);
    return is_named;
}

/* For each location, the share of the profile that it has as the leaf. */
static double *leaf_shares(const Profile *profile)
{
    double *shares = g_new0(double, profile->locations->len + 1), total = 0;
    for (guint i = 0; i < profile->samples->len; i++) {
        const struct sample *sample = profile_sample(profile, i);
        double value = fabs((double)sample->values[profile->default_sample_type]);
        if (sample->depth > 0)
            shares[sample->frames[0]->index] += value;
        total += value;
    }
    for (guint i = 0; total > 0 && i < profile->locations->len; i++)
        shares[i] /= total;
    return shares;
}

/* Returns whether the user will miss the names that it lacks. Nearly every stack passes through
 * some stripped library, which matters only if time is spent there. */
static bool apply_job(Profile *profile, const struct job *job, const char *module_name,
                      enum demangle_style style, const double *shares)
{
    bool lacks_names = false;
    double nameless_share = 0;
    for (guint i = 0; i < job->locations->len; i++) {
        struct location *location = job->locations->pdata[i];
        const struct named_address *address =
            naming_find(job->naming, g_array_index(job->addresses, uint64_t, i));
        if (address && address->address != NO_ADDRESS &&
            !name_location(profile, location, job->naming, address, module_name, style)) {
            lacks_names = true;
            nameless_share += shares[location->index];
        }
    }
    if (mapping_is_interpreter(job->mapping))
        return false; /* reports hide its frames */
    /* Among the programs of a run are its shells and wrappers. */
    return job->mapping->is_program && profile->processes->len <= 1
               ? lacks_names
               : nameless_share >= NOTABLE_SHARE;
}

static void record_paths(Profile *profile, const struct batch *batch)
{
    for (guint i = 0; i < profile->mappings->len; i++) {
        const struct job *job = batch->job_of_mapping[i];
        struct mapping *mapping = profile->mappings->pdata[i];
        if (!job || !job->found_path)
            continue;
        mapping->found_path = profile_intern(profile, job->found_path);
        g_autofree char *path = mapped_path(mapping);
        if (*mapping->build_id)
            mapping->path = profile_intern(profile, path);
        /* Reports use the name that the user gave: redis-server is a link to redis-check-rdb. */
        g_autofree char *link =
            mapping->is_program ? link_in_command(mapping->path, profile->command) : NULL;
        if (!*mapping->path || g_strcmp0(job->found_path, batch->options->binary) == 0)
            mapping->path = mapping->found_path;
        else if (link)
            mapping->path = profile_intern(profile, link);
    }
}

static void apply_jobs(Profile *profile, const struct batch *batch)
{
    g_autoptr(GPtrArray) stripped = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) missing = g_ptr_array_new();
    g_autofree double *shares = leaf_shares(profile);
    for (guint i = 0; i < batch->jobs->len; i++) {
        const struct job *job = batch->jobs->pdata[i];
        const char *path = job->mapping->path;
        /* No user can supply the vDSO or the library that an attach loaded, and a profile that came
         * with names needs no files. */
        bool is_wanted = job->lacks_names && !g_str_equal(path, VDSO_PATH) &&
                         !g_str_equal(path, ATTACH_LIBRARY_PATH) &&
                         (!job->mapping->has_functions || batch->options->force);
        if (job->warning && (is_wanted || job->is_binary))
            warn_user("%s", job->warning);
        else if (!job->naming && is_wanted)
            g_ptr_array_add(missing, (void *)(*path ? path : "the program"));
        if (!job->naming)
            continue;
        g_autofree char *name = g_path_get_basename(path);
        bool is_notable = apply_job(profile, job, name, batch->options->demangle, shares);
        if (is_notable && is_wanted && job->is_stripped)
            g_ptr_array_add(stripped, g_steal_pointer(&name));
    }

    g_autofree char *missing_list = brief_list(missing), *stripped_list = brief_list(stripped);
    if (missing->len > 0)
        warn_user("cannot find %s, so some code has no names; pass the binary before the profile, "
                  "or set PPROF_BINARY_PATH or -sysroot",
                  missing_list);
    if (stripped->len > 0)
        warn_user("stripped code in %s is shown as MODULE+0xSTART; for names, install the debug "
                  "symbols, pass an unstripped copy or set DEBUGINFOD_URLS",
                  stripped_list);
}

bool symbolize_profile(Profile *profile, const struct symbolize_options *options, GError **error)
{
    if (options->disabled)
        return true;
    struct symbolize_options settings = *options;
    if (settings.sysroot && !*settings.sysroot)
        settings.sysroot = NULL;
    g_autoptr(GPtrArray) jobs = g_ptr_array_new_with_free_func(free_job);
    g_autofree struct job **job_of_mapping = g_new0(struct job *, profile->mappings->len + 1);
    struct batch batch = {.options = &settings, .jobs = jobs, .job_of_mapping = job_of_mapping};

    plan_jobs(&batch, profile);
    if (options->binary && !assign_binary(&batch, error))
        return false;
    run_jobs(&batch);
    record_paths(profile, &batch);
    apply_jobs(profile, &batch);
    cache_trim();
    trim_kept_builds();
    apply_perf_map(profile, settings.sysroot);
    demangle_profile(profile, options->demangle,
                     options->force || options->demangle != DEMANGLE_SHORT);
    return true;
}
