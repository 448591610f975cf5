/* -timeline: one row for each step of the run. */
#include "profile/timeline.h"
#include "report/legend.h"
#include "report/time/outliers.h"
#include "report/time/time_reports.h"
#include "transform/time/duration.h"

#include <math.h>

enum {
    BAR_WIDTH = 10
};

struct table {
    const struct report_request *request;
    const struct timeline *timeline;
    const Steps *steps;
    struct value_format format;
    FILE *output;
    int64_t period;
    double counts_per_nanosecond; /* for an event of perf's that is no clock; otherwise 0 */
};

/* The function with the largest amount of the same sign as `direction`, or NULL. */
static const struct step_series *leader_of(const Steps *steps, size_t step, double direction)
{
    const struct step_series *leader = NULL;
    for (size_t index = 0; index < steps->flat->len; index++) {
        const struct step_series *series = steps->flat->pdata[index];
        if (series->amounts[step] * direction > (leader ? leader->amounts[step] * direction : 0))
            leader = series;
    }
    return leader;
}

static void print_head(const struct table *table, const struct outlier *outliers)
{
    const struct timeline *timeline = table->timeline;
    size_t marked = 0;
    for (size_t index = 0; index < table->steps->count; index++)
        marked += outliers[index].excess != 0;
    g_autoptr(GPtrArray) legend = legend_new(table->request, &table->format);
    if (timeline->coarse_until > timeline->start)
        legend_add(legend, "The timeline reached its size limit, and is coarser before %s",
                   format_seconds(timeline->coarse_until - timeline->origin, BILLION / 10).text);
    legend_add(legend, "Showing %zu step%s of %s; %zu stand%s out%s", table->steps->count,
               table->steps->count == 1 ? "" : "s",
               format_measure((double)table->steps->length, "ns", "auto").text, marked,
               marked == 1 ? "s" : "", marked ? " (*)" : "");
    legend_print(legend, table->output);
}

static void print_start(const struct table *table, size_t step, const struct outlier *outlier)
{
    int64_t start = table->steps->each[step].start - table->timeline->origin;
    int64_t precision = start % table->steps->length ? BILLION / 1000 : table->steps->length;
    fprintf(table->output, "%c %9s", outlier->excess ? '*' : ' ',
            format_seconds(start, precision).text);
}

static void print_bar(const struct table *table, double share)
{
    int filled = share > 0 ? (int)CLAMP(round(share * BAR_WIDTH), 1, BAR_WIDTH) : 0;
    fprintf(table->output, " |%-*.*s|", BAR_WIDTH, filled, "##########");
}

/* In processors. A step that the run's end cuts short may have a sample for more than its length.
 */
static double load_of(const struct table *table, const struct step *step)
{
    return (step->by_state[STATE_RUNNING] + step->by_state[STATE_COUNT]) /
           (double)MAX(step->length, table->period);
}

static struct formatted format_excess(const struct table *table, double nanoseconds)
{
    if (table->counts_per_nanosecond)
        return format_value(&table->format,
                            llround(fabs(nanoseconds) * table->counts_per_nanosecond));
    return format_measure(fabs(round(nanoseconds / 1e5) * 1e5), "ns", "auto");
}

static void print_time_row(const struct table *table, size_t index, const struct outlier *outlier,
                           double highest_load, bool has_states)
{
    const struct step *step = &table->steps->each[index];
    FILE *output = table->output;
    print_start(table, index, outlier);
    fprintf(output, " %9s", format_value(&table->format, llround(step->shown)).text);
    for (size_t state = 0; has_states && state < STATE_COUNT; state++)
        fprintf(output, " %9s", format_measure(step->by_state[state], "ns", "auto").text);
    if (!table->counts_per_nanosecond)
        fprintf(output, " %5.0f%%", 100 * load_of(table, step));
    print_bar(table, load_of(table, step) / highest_load);
    const struct step_series *leader = leader_of(table->steps, index, 1);
    if (leader)
        fprintf(output, " %3.0f%% %s", 100 * leader->amounts[index] / step->total,
                leader->frame->name);
    struct formatted excess = format_excess(table, outlier->excess);
    if (outlier->frame)
        fprintf(output, "  <- %s more than usual in %s", excess.text, outlier->frame->name);
    else if (outlier->excess)
        fprintf(output, "  <- %s %s%s than usual", excess.text,
                outlier->excess > 0 ? "more" : "less",
                table->counts_per_nanosecond ? "" : " CPU time");
    if (outlier->own_frame && outlier->own_frame != outlier->frame)
        fprintf(output, ", %s in %s", format_excess(table, outlier->own_excess).text,
                outlier->own_frame->name);
    fputc('\n', output);
}

static void print_time(const struct table *table)
{
    const Steps *steps = table->steps;
    g_autofree struct outlier *outliers = find_time_outliers(steps, table->period);
    double highest_load = 1;
    bool has_states = false;
    for (size_t index = 0; index < steps->count; index++) {
        highest_load = MAX(highest_load, load_of(table, &steps->each[index]));
        has_states |= steps->each[index].by_state[STATE_COUNT] != steps->each[index].total;
    }
    print_head(table, outliers);
    fprintf(table->output, "  %9s %9s", "from", "total");
    for (size_t state = 0; has_states && state < STATE_COUNT; state++)
        fprintf(table->output, " %9s", state_names[state]);
    fprintf(table->output, "%s %*s leading function\n",
            table->counts_per_nanosecond ? "" : "   load", BAR_WIDTH + 2, "");
    for (size_t index = 0; index < steps->count; index++)
        print_time_row(table, index, &outliers[index], highest_load, has_states);
}

static int earliest_first(const void *left, const void *right)
{
    const struct resident_memory *a = left, *b = right;
    return (a->time > b->time) - (a->time < b->time);
}

/* The highest sum of the processes' last readings in each step, or 0 if it has no reading: what is
 * resident changes as pages are touched, which nothing reports. The caller frees it. */
static double *resident_by_step(const struct table *table)
{
    g_autoptr(GArray) readings = g_array_copy(table->timeline->resident);
    g_array_sort(readings, earliest_first);
    struct lookup last = {0};
    double *sums = g_new0(double, table->steps->count), sum = 0;
    for (size_t step = 0, next = 0; step < table->steps->count; step++) {
        int64_t end = table->steps->each[step].start + table->steps->each[step].length;
        for (; next < readings->len; next++) {
            struct resident_memory *reading =
                &g_array_index(readings, struct resident_memory, next);
            if (reading->time > end)
                break;
            void **place = lookup_number(&last, reading->process_id);
            sum += (double)reading->bytes -
                   (*place ? (double)((struct resident_memory *)*place)->bytes : 0);
            *place = reading;
            sums[step] = MAX(sums[step], sum);
        }
    }
    lookup_deinit(&last);
    return sums;
}

static struct formatted format_change(const struct table *table, double bytes)
{
    struct formatted result = {"+"};
    g_strlcpy(result.text + (bytes >= 1), format_value(&table->format, llround(bytes)).text,
              sizeof result.text - 1);
    return result;
}

static void print_memory(const struct table *table)
{
    const Steps *steps = table->steps;
    double peak = 1, in_use = 0;
    for (size_t index = 0; index < steps->count; index++) {
        in_use += steps->each[index].total;
        peak = MAX(peak, fabs(in_use));
    }
    g_autofree struct outlier *outliers = find_memory_outliers(steps, peak);
    g_autofree double *resident = resident_by_step(table);
    print_head(table, outliers);
    fprintf(table->output, "  %9s %10s %10s %10s %*s largest change\n", "from", "change",
            table->timeline->start > table->timeline->origin ? "growth" : "in use", "resident",
            BAR_WIDTH + 2, "");
    in_use = 0;
    for (size_t index = 0; index < steps->count; index++) {
        double change = steps->each[index].total;
        in_use += change;
        print_start(table, index, &outliers[index]);
        fprintf(table->output, " %10s %10s %10s", format_change(table, change).text,
                format_value(&table->format, llround(in_use)).text,
                resident[index] ? format_value(&table->format, llround(resident[index])).text
                                : "-");
        print_bar(table, in_use / peak);
        const struct step_series *leader = leader_of(steps, index, change < 0 ? -1 : 1);
        if (leader)
            fprintf(table->output, " %s %s", format_change(table, leader->amounts[index]).text,
                    leader->frame->name);
        fputc('\n', table->output);
    }
}

static double counts_per_nanosecond(const Steps *steps)
{
    double counts = 0, time = 0;
    for (size_t index = 0; index < steps->count; index++) {
        counts += steps->each[index].shown;
        time += steps->each[index].total;
    }
    return counts / MAX(time, 1);
}

bool write_timeline(const struct report_request *request, FILE *output, GError **error)
{
    g_auto(Steps) steps = {0};
    if (!timeline_require(request->profile, "timeline", error) ||
        !steps_init(&steps, request, error))
        return false;
    struct table table = {request, request->profile->timeline, &steps, value_format_of(request),
                          .output = output};
    if (table.timeline->kind == TIMELINE_MEMORY) {
        table.format.sample_unit = "bytes";
        print_memory(&table);
    } else {
        table.period = timeline_period(request->profile);
        if (!profile_counts_time(request->profile))
            table.counts_per_nanosecond = counts_per_nanosecond(&steps);
        print_time(&table);
    }
    return true;
}
