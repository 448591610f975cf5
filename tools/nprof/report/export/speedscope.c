/* -speedscope: speedscope's own JSON, with a sampled profile for each thread, the busiest first.
 * Its samples are in order of time, if the profile has a timeline. */
#include "profile/diagnostics.h"
#include "profile/timeline.h"
#include "report/export/exports.h"
#include "report/export/json_text.h"
#include "report/export/tracks.h"

#include <inttypes.h>

/* speedscope knows its format by this text, and does not fetch it. */
#define SCHEMA "https://www.speedscope.app/file-format-schema.json"

static char *thread_title(const struct label_set *labels, const char *unlabelled)
{
    const struct label *name = label_set_find(labels, LABEL_THREAD);
    const struct label *id = label_set_find(labels, LABEL_THREAD_ID);
    if (!name && !id)
        return g_strdup(unlabelled);
    const struct label *number = id ? id : name;
    const char *text = name && name->text ? name->text : "thread";
    if (!number->text)
        return g_strdup_printf("%s (%" PRId64 ")", text, number->number);
    return id ? g_strdup_printf("%s (%s)", text, id->text) : g_strdup(text);
}

/* Puts the index of its named stack in each event, and joins neighbours that have the same. */
static void join_repeats(GArray *events, const NamedStacks *named)
{
    struct track_event *all = (struct track_event *)events->data;
    size_t kept = 0;
    for (size_t index = 0; index < events->len; index++) {
        all[index].sample = named->of_sample[all[index].sample]->index;
        if (kept && all[kept - 1].sample == all[index].sample)
            all[kept - 1].value = add_saturating(all[kept - 1].value, all[index].value);
        else
            all[kept++] = all[index];
    }
    g_array_set_size(events, kept);
}

static GPtrArray *list_threads(const struct report_request *request, const NamedStacks *named)
{
    const struct timeline *timeline = request->profile->timeline;
    for (size_t index = 0; index < named->stacks->len; index++) {
        if (((const struct named_stack *)named->stacks->pdata[index])->value < 0) {
            warn_user("speedscope cannot show negative values, so those stacks are left out");
            break;
        }
    }
    if (!timeline || timeline->kind != TIMELINE_TIME || request->options->mean)
        return list_tracks_without_times(named);
    GPtrArray *tracks = list_tracks(request, named, INT64_MAX);
    for (size_t index = 0; index < tracks->len; index++)
        join_repeats(((struct track *)tracks->pdata[index])->events, named);
    return tracks;
}

static void print_thread(FILE *output, const struct track *track, const NamedStacks *named,
                         const struct value_type *type)
{
    static const char *const units[] = {
        "nanoseconds", "microseconds", "milliseconds", "seconds", "bytes", NULL,
    };
    const struct label *worker = label_set_find(track->thread, LABEL_WORKER);
    g_autofree char *thread = thread_title(track->thread, type->type);
    g_autofree char *title = g_strjoin(" on ", thread, worker ? worker->text : NULL, NULL);
    print_json_text(output, "{\"type\":\"sampled\",\"name\":", title);
    fprintf(output, ",\"unit\":\"%s\",\"startValue\":0,\"endValue\":%" PRId64 ",\"samples\":[",
            g_strv_contains(units, type->unit) ? type->unit : "none", track->total);
    const struct track_event *events = (const struct track_event *)track->events->data;
    for (size_t index = 0; index < track->events->len; index++) {
        const struct named_stack *stack = named->all->pdata[events[index].sample];
        fputs(index ? ",[" : "[", output);
        for (size_t frame = 0; frame < stack->depth; frame++)
            fprintf(output, "%s%" PRIu32, frame ? "," : "", stack->frames[frame]->index);
        fputc(']', output);
    }
    fputs("],\"weights\":[", output);
    for (size_t index = 0; index < track->events->len; index++)
        fprintf(output, "%s%" PRId64, index ? "," : "", events[index].value);
    fputs("]}", output);
}

static void print_frame(FILE *output, const struct named_frame *frame)
{
    print_json_text(output, "{\"name\":", frame->name);
    if (*frame->file) {
        print_json_text(output, ",\"file\":", frame->file);
    }
    if (frame->start_line > 0)
        fprintf(output, ",\"line\":%" PRId64, frame->start_line);
    fputc('}', output);
}

bool write_speedscope(const struct report_request *request, FILE *output,
                      G_GNUC_UNUSED GError **error)
{
    Profile *profile = request->profile;
    const struct value_type *type = profile_sample_type(profile, request->sample_index);
    g_auto(NamedStacks) named = named_stacks_of(request, true);
    g_autoptr(GPtrArray) threads = list_threads(request, &named);
    g_autoptr(GArray) no_events = g_array_new(false, false, sizeof(struct track_event));
    struct track empty = {profile_intern_labels(profile, NULL, 0), 0, no_events};

    print_json_text(output, "{\"$schema\":\"" SCHEMA "\",\"exporter\":\"nprof\",\"name\":",
                    *profile->command ? profile->command : type->type);
    fputs(",\"activeProfileIndex\":0,\"shared\":{\"frames\":[", output);
    for (size_t index = 0; index < named.frames->len; index++) {
        fputs(index ? ",\n" : "\n", output);
        print_frame(output, named.frames->pdata[index]);
    }
    fputs("]},\"profiles\":[", output);
    for (size_t index = 0; index < MAX(threads->len, 1); index++) {
        fputs(index ? ",\n" : "\n", output);
        print_thread(output, threads->len ? threads->pdata[index] : &empty, &named, type);
    }
    fputs("]}\n", output);
    return true;
}
