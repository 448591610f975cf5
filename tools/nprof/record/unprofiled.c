#include "record/unprofiled.h"

#include "format/profile_format.h"
#include "load/recorded_files.h"
#include "profile/diagnostics.h"
#include "read/read.h"
#include "record/raw_file.h"
#include "record/survivors.h"
#include "report/states.h"

#include <stdlib.h>

/* Less than these is the end of the process. */
#define LEAST_TIME (BILLION / 100)
#define LEAST_CPU_SHARE 0.01

/* In wall mode, the library's threads use up to this much in each period, and are in no profile. */
#define WATCHING_TIME 300e3
#define MOST_WATCHING_SHARE 0.3

struct sums {
    int64_t running, total, period;
    bool is_wall;
    const char *largest; /* of the files that are finished */
    int64_t largest_total;
};

static int64_t nanoseconds_of(struct timeval time)
{
    return time.tv_sec * BILLION + time.tv_usec * 1000;
}

static bool add_file(struct sums *sums, const struct recorded_file *file, bool is_finished)
{
    const char *path = file->path;
    g_autoptr(Profile) profile = read_profiles(&path, 1, NULL);
    if (!profile)
        return false;
    int64_t total = 0;
    for (size_t index = 0; index < profile->samples->len; index++) {
        const struct sample *sample = profile_sample(profile, index);
        int64_t time = sample->values[profile->default_sample_type];
        size_t state = state_of(sample);
        sums->is_wall |= state != STATE_COUNT;
        if (state == STATE_RUNNING || state == STATE_COUNT)
            sums->running = add_saturating(sums->running, time);
        total = add_saturating(total, time);
    }
    sums->total = add_saturating(sums->total, total);
    if (is_finished && !file->origin.is_sum && (!sums->largest || total > sums->largest_total)) {
        sums->largest = path;
        sums->largest_total = total;
        sums->period = profile->period;
    }
    return true;
}

void add_unprofiled_time(const char *path, uint64_t run_id, const struct rusage *usage)
{
    g_autoptr(FileIndex) index = file_index_new();
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    g_autoptr(GPtrArray) running = g_ptr_array_new();
    file_index_find_run(index, path, run_id, ORIGIN_TIME, files);
    separate_running(files, running);
    guint finished = files->len;
    g_ptr_array_extend(files, running, NULL, NULL);
    struct sums sums = {0};
    for (guint each = 0; each < files->len; each++)
        if (!add_file(&sums, files->pdata[each], each < finished))
            return; /* reading it again will say why */

    int64_t used = nanoseconds_of(usage->ru_utime) + nanoseconds_of(usage->ru_stime);
    int64_t missing = used - sums.running;
    double least_share = sums.is_wall ? CLAMP(WATCHING_TIME / (double)sums.period, LEAST_CPU_SHARE,
                                              MOST_WATCHING_SHARE)
                                      : LEAST_CPU_SHARE;
    if (sums.period <= 0 || missing < LEAST_TIME + sums.period ||
        (double)missing < least_share * (double)sums.total)
        return;
    const uint64_t sample[] = {(missing + sums.period / 2) / sums.period, 1,
                               FORMAT_LOST_ADDRESS + FORMAT_LOST_NOT_PROFILED};
    g_autoptr(GError) error = NULL;
    /* The user's own path may be a link, which the library checked as it wrote there. */
    g_autofree char *target = g_str_equal(sums.largest, path) ? realpath(path, NULL) : NULL;
    if (!append_record(target ?: sums.largest, sample, G_N_ELEMENTS(sample), &error))
        warn_user("%s", error->message);
}
