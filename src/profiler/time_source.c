#include "profiler/time_source.h"

#include "base/events.h"
#include "base/process.h"
#include "process/lifecycle.h"
#include "sample/cpu/cpu_clock.h"
#include "sample/cpu/fork_sites.h"
#include "sample/sampler.h"
#include "sample/thread_life.h"
#include "sample/wall/wall_clock.h"

static struct {
    struct lock lock; /* comes before the locks of sample/ and record/ */
    struct profiler *first_sampled;
    bool cpu_runs, wall_runs, has_run;
} clocks;

static int prepare(const struct profiler_options *options)
{
    thread_life_init();
    python_prepare(options->filter.wants_python);
    if (!signals_borrowed()) {
        BLOCK_SIGNALS(saved);
        if (!signals_borrow(options->timer_signal, &cpu_clock_hooks))
            return EPERM;
    }
    return thread_life_announce() ? 0 : ENOMEM;
}

static bool is_wall(const struct profiler *profiler)
{
    return profiler->options.kind == LIVE_WALL;
}

/* Whether its files are likely to be added to those of many other processes. */
static bool is_one_of_many(const struct profiler *profiler)
{
    return profiler->options.claim == OUTPUT_CHILD || profiler->options.rotates;
}

/* The file holds it in whole microseconds. */
static int64_t period_of(const struct profiler *profiler)
{
    return SECOND / MICROSECOND / profiler->options.frequency * MICROSECOND;
}

/* The sampler leaves threads out for a profiler that is alone. Otherwise each filter does it. */
static struct sampler_options combine_options(void)
{
    struct sampler_options all = {.period = INT64_MAX};
    for (struct profiler *each = clocks.first_sampled; each; each = each->time.next_sampled) {
        const struct filter *filter = &each->options.filter;
        all.period = period_of(each) < all.period ? period_of(each) : all.period;
        all.max_depth = filter->max_depth > all.max_depth ? filter->max_depth : all.max_depth;
        all.wants_python |= filter->wants_python;
        if (!clocks.first_sampled->time.next_sampled) {
            memcpy(all.threads, filter->threads, sizeof all.threads);
            all.filter = filter->function;
            all.filter_argument = filter->argument;
        }
    }
    return all;
}

static bool sampler_has(const struct sampler_options *options)
{
    return sampler.period == options->period && sampler.max_depth == options->max_depth &&
           sampler.wants_python == options->wants_python && sampler.filter == options->filter &&
           sampler.filter_argument == options->filter_argument &&
           text_equals(sampler.threads, options->threads);
}

static void set_listed(struct profiler *profiler, bool is_listed)
{
    struct profiler **link = &clocks.first_sampled;
    while (*link && *link != profiler)
        link = &(*link)->time.next_sampled;
    *link = is_listed ? profiler : profiler->time.next_sampled;
    profiler->time.next_sampled = NULL;
}

/* Lets the profiler's samples begin or end. The clocks first record the time that has passed, so
 * that none is counted on the wrong side. */
static void set_sampled(struct profiler *profiler, bool is_sampled)
{
    set_listed(profiler, is_sampled);
    struct sampler_options wanted = combine_options();
    bool wants_wall = false;
    for (struct profiler *each = clocks.first_sampled; each; each = each->time.next_sampled)
        wants_wall |= is_wall(each);

    bool keeps_cpu = clocks.cpu_runs && sampler_has(&wanted);
    bool keeps_wall = clocks.wall_runs && keeps_cpu && wants_wall;
    if (keeps_wall)
        wall_clock_settle();
    else if (clocks.wall_runs)
        wall_clock_stop();
    if (keeps_cpu)
        cpu_clock_settle();
    else if (clocks.cpu_runs)
        cpu_clock_stop();

    for (struct profiler *each = clocks.first_sampled; each; each = each->time.next_sampled) {
        struct filter *filter = &each->options.filter;
        filter->source_selects_threads =
            !clocks.first_sampled->time.next_sampled || filter_takes_every_thread(filter);
    }
    recording_set_dormant(profiler->time.recording, !is_sampled);

    clocks.cpu_runs = clocks.first_sampled;
    clocks.wall_runs = wants_wall;
    if (clocks.cpu_runs && !keeps_cpu) {
        sampler = wanted;
        recordings_note_period(sampler.period);
        cpu_clock_start(is_sampled && profiler->follows_fork, is_one_of_many(profiler));
        if (profiler->follows_fork && !clocks.has_run)
            cpu_clock_record_startup();
        clocks.has_run = true;
    }
    if (wants_wall && !keeps_wall)
        wall_clock_start();
}

static int open_dormant(struct profiler *profiler, struct recording *recording)
{
    const struct profiler_options *options = &profiler->options;
    struct recording_options wanted = {
        .path = options->path,
        .claim = options->rotates ? OUTPUT_ALWAYS_ON : options->claim,
        .measure = is_wall(profiler) ? FORMAT_MEASURE_WALL : FORMAT_MEASURE_CPU,
        .period = period_of(profiler),
        .most_unsaved = options->most_unsaved,
        .max_size = options->max_size,
        .origin = {lifecycle_command(), options->run_id, options->run_flags},
        .is_dormant = true,
        /* Any other child has its file at once, by which nprof record knows that it goes on. */
        .may_be_brief = profiler->follows_fork && fork_sites_has_brief_children(),
        .filter = &options->filter,
    };
    return recording_open(recording, &wanted);
}

static int open_time(struct profiler *profiler)
{
    HOLD(&clocks.lock);
    struct time_output *output = &profiler->time;
    int error = open_dormant(profiler, output->recordings);
    if (error)
        return error;
    output->recording = output->recordings;
    output->unrecorded = 0;
    set_sampled(profiler, true);
    return 0;
}

/* Every sample is added under one of these locks. */
static void switch_between_samples(struct recording *old, struct recording *next)
{
    HOLD(&threads_lock);
    for (struct thread *thread = NULL; (thread = threads_next(thread));)
        lock_acquire(&thread->lock);
    recording_set_dormant(old, true);
    recording_set_dormant(next, false);
    for (struct thread *thread = NULL; (thread = threads_next(thread));)
        lock_release(&thread->lock);
}

static int rotate_time(struct profiler *profiler)
{
    HOLD(&clocks.lock);
    struct time_output *output = &profiler->time;
    struct recording *old = output->recording,
                     *next = &output->recordings[old == output->recordings];
    int error = open_dormant(profiler, next);
    if (error)
        return error;
    switch_between_samples(old, next);
    output->recording = next;
    recording_close(old);
    return 0;
}

static int write_time(struct profiler *profiler, const char *path)
{
    if (path)
        return ENOTSUP;
    wall_clock_settle();
    recording_flush(profiler->time.recording);
    return recording_totals(profiler->time.recording).error;
}

static int close_time(struct profiler *profiler, enum profiler_ending ending, bool *has_samples)
{
    (void)ending;
    HOLD(&clocks.lock);
    set_sampled(profiler, false);
    recording_close(profiler->time.recording);
    struct recording_totals totals = recording_totals(profiler->time.recording);
    *has_samples = totals.samples > 0;
    return totals.error;
}

static void comment_time(struct profiler *profiler, const char *text)
{
    recording_comment(profiler->time.recording, text);
}

static void describe_time(struct profiler *profiler, struct profiler_status *status,
                          struct text *path)
{
    struct recording *recording = profiler->time.recording;
    if (!recording)
        return;
    status->period = recording->period;
    status->time = recording_totals(recording);
    if (!recording->output.is_own)
        status->path_as_given = profiler->path + profiler->given_offset;
    text_add(path, recording->output.path);
}

#define TIME_SOURCE                                                                                \
    .prepare = prepare, .open = open_time, .rotate = rotate_time, .write = write_time,             \
    .close = close_time, .comment = comment_time, .describe = describe_time

const struct source cpu_source = {TIME_SOURCE};
const struct source wall_source = {TIME_SOURCE, .hold = wall_clock_hold,
                                   .release = wall_clock_release};

int time_source_add(struct profiler_handle handle, const struct sample *sample, int64_t time)
{
    HOLD_PROFILER_OR_RETURN(handle, PROFILER_RUNNING);
    struct profiler *profiler = handle.profiler;
    if (!is_wall(profiler))
        return ESRCH;
    struct time_output *output = &profiler->time;
    int64_t period = period_of(profiler);
    output->unrecorded += time;
    int64_t count = (output->unrecorded + period / 2) / period;
    output->unrecorded -= count * period;
    if (!count)
        return 0;

    wall_clock_settle();
    struct recording_totals totals = recording_totals(output->recording);
    int64_t uncovered = (time_now(CLOCK_REALTIME) - totals.start_time) / period -
                        (int64_t)(totals.samples - totals.adopted);
    struct sample labelled = *sample;
    labelled.labels = &profiler->options.filter.label;
    labelled.label_count = labelled.labels->key[0] != '\0';
    if (uncovered > 0)
        recording_add(output->recording, &labelled, count < uncovered ? count : uncovered, period);
    return 0;
}

void time_source_record_startup(void)
{
    /* With no setting, make no call: an inherited seccomp filter might kill for it. */
    if (!process_is_claimed())
        return;
    BLOCK_SIGNALS(saved);
    cpu_clock_record_startup();
}

static void after_fork(void)
{
    memset(&clocks, 0, sizeof clocks);
}

static void before_exec(void)
{
    HOLD(&clocks.lock);
    wall_clock_settle();
    cpu_clock_before_exec();
    for (struct profiler *each = clocks.first_sampled; each; each = each->time.next_sampled)
        recording_withdraw_if_empty(each->time.recording);
    signals_show_ignored(true);
}

static void after_exec(void)
{
    signals_show_ignored(false);
    cpu_clock_after_exec();
}

ON_PROCESS_EVENTS(.after_fork = after_fork, .before_exec = before_exec, .after_exec = after_exec);
