/* -firefox: the Firefox Profiler's processed format. The profiler upgrades old versions as it loads
 * them, so this writes a fixed one, in which each thread has tables of its own. */
#include "profile/diagnostics.h"
#include "profile/spans.h"
#include "report/export/exports.h"
#include "report/export/json_text.h"
#include "report/export/tracks.h"
#include "report/states.h"

#include <inttypes.h>

#define NO_STACK UINT32_MAX
#define MILLISECOND 1e6

enum {
    /* The format's samples have no length, so a wait becomes one for each period, or for each of
     * this many parts of the run. */
    MOST_PIECES = 2000,
    INTERVAL_PHASE = 1
};

enum category {
    CATEGORY_OTHER,
    CATEGORY_NATIVE,
    CATEGORY_PYTHON,
    CATEGORY_RUNNABLE,
    CATEGORY_WAITING
};

static const char fixed_meta[] =
    "\"version\":24,\"preprocessedProfileVersion\":47,\"processType\":0,\"symbolicated\":true,"
    "\"usesOnlyOneStackType\":true,\"sourceCodeIsNotOnSearchfox\":true,"
    "\"sampleUnits\":{\"time\":\"ms\",\"eventDelay\":\"ms\",\"threadCPUDelta\":\"µs\"},"
    "\"categories\":["
    "{\"name\":\"Other\",\"color\":\"grey\",\"subcategories\":[\"Other\"]},"
    "{\"name\":\"Native\",\"color\":\"yellow\",\"subcategories\":[\"Other\"]},"
    "{\"name\":\"Python\",\"color\":\"green\",\"subcategories\":[\"Other\"]},"
    "{\"name\":\"Runnable\",\"color\":\"red\",\"subcategories\":[\"Other\"]},"
    "{\"name\":\"Waiting\",\"color\":\"blue\",\"subcategories\":[\"Other\"]}],"
    "\"markerSchema\":[{\"name\":\"Span\",\"chartLabel\":\"{marker.data.value}\","
    "\"tableLabel\":\"{marker.name}={marker.data.value}\","
    "\"display\":[\"marker-chart\",\"marker-table\",\"timeline-overview\"],"
    "\"data\":[{\"key\":\"value\",\"label\":\"Value\",\"format\":\"string\",\"searchable\":true}]}"
    "]";

/* A row of the frame table, a function and a category; or of the stack table, a frame and its
 * caller's row. */
struct pair {
    uint32_t first, second;
};

struct table {
    struct lookup numbers;
    GArray *rows; /* struct pair */
};

struct thread_writer {
    const Profile *profile;
    const NamedStacks *named;
    FILE *output;
    struct table functions, frames, stacks; /* a function's row has its named frame's index */
    uint32_t *stack_of_sample;              /* plus 1; a sample is of one thread only */
};

static uint32_t row_of(struct table *table, uint32_t first, uint32_t second)
{
    uint32_t row = lookup_pair(&table->numbers, first, second);
    if (row == table->rows->len)
        g_array_append_vals(table->rows, &(struct pair){first, second}, 1);
    return row;
}

static struct pair pair_at(const struct table *table, size_t row)
{
    return g_array_index(table->rows, struct pair, row);
}

static const struct named_frame *function_at(const struct thread_writer *writer, size_t row)
{
    return writer->named->frames->pdata[pair_at(&writer->functions, row).first];
}

static bool is_running(const struct sample *sample)
{
    return state_of(sample) != STATE_WAITING && state_of(sample) != STATE_RUNNABLE;
}

/* The leaf's category colours the sample. */
static uint32_t stack_of(struct thread_writer *writer, size_t index)
{
    if (writer->stack_of_sample[index])
        return writer->stack_of_sample[index] - 1;
    const struct sample *sample = profile_sample(writer->profile, index);
    const struct named_stack *named = writer->named->of_sample[index];
    uint32_t stack = NO_STACK;
    for (uint32_t depth = 0; depth < named->depth; depth++) {
        const struct named_frame *frame = named->frames[depth];
        enum category category = frame->is_python ? CATEGORY_PYTHON : CATEGORY_NATIVE;
        if (depth + 1 == named->depth && !is_running(sample))
            category = state_of(sample) == STATE_WAITING ? CATEGORY_WAITING : CATEGORY_RUNNABLE;
        uint32_t function = row_of(&writer->functions, frame->index, 0);
        stack = row_of(&writer->stacks, row_of(&writer->frames, function, category), stack);
    }
    writer->stack_of_sample[index] = stack + 1;
    return stack;
}

/* Prints ,"name":[...] with what the last arguments give printf for each `row`. */
#define COLUMN(output, name, count, ...)                                                           \
    do {                                                                                           \
        fprintf(output, ",\"%s\":[", name);                                                        \
        for (size_t row = 0; row < (count); row++) {                                               \
            fputs(row ? "," : "", output);                                                         \
            fprintf(output, __VA_ARGS__);                                                          \
        }                                                                                          \
        fputc(']', output);                                                                        \
    } while (0)

static void print_same(FILE *output, const char *name, size_t count, const char *value)
{
    COLUMN(output, name, count, "%s", value);
}

static double milliseconds(const Profile *profile, int64_t time)
{
    return (double)(time - profile->timeline->origin) / MILLISECOND;
}

static void print_samples(struct thread_writer *writer, const GArray *events, bool is_time)
{
    FILE *output = writer->output;
    const Profile *profile = writer->profile;
    const struct track_event *all = (const struct track_event *)events->data;
    size_t count = events->len;
    fprintf(output, ",\"samples\":{\"length\":%zu,\"weightType\":\"%s\"", count,
            is_time ? "tracing-ms" : "samples");
    COLUMN(output, "stack", count, "%" PRIu32, stack_of(writer, all[row].sample));
    COLUMN(output, "time", count, "%.3f", milliseconds(profile, all[row].time));
    COLUMN(output, "weight", count, "%.15g", (double)all[row].value / (is_time ? MILLISECOND : 1));
    COLUMN(output, "threadCPUDelta", count, "%.0f",
           is_running(profile_sample(profile, all[row].sample)) ? 1e6 * all[row].seconds : 0);
    fputc('}', output);
}

static void print_stacks(const struct thread_writer *writer)
{
    FILE *output = writer->output;
    const struct table *stacks = &writer->stacks;
    size_t count = stacks->rows->len;
    fprintf(output, ",\"stackTable\":{\"length\":%zu", count);
    COLUMN(output, "frame", count, "%" PRIu32, pair_at(stacks, row).first);
    COLUMN(output, "prefix", count, pair_at(stacks, row).second == NO_STACK ? "null" : "%" PRIu32,
           pair_at(stacks, row).second);
    COLUMN(output, "category", count, "%" PRIu32,
           pair_at(&writer->frames, pair_at(stacks, row).first).second);
    print_same(output, "subcategory", count, "0");
    fputc('}', output);
}

static void print_frames(const struct thread_writer *writer)
{
    static const char *const unknown[] = {"nativeSymbol", "innerWindowID", "implementation", "line",
                                          "column"};
    FILE *output = writer->output;
    size_t count = writer->frames.rows->len;
    fprintf(output, ",\"frameTable\":{\"length\":%zu", count);
    COLUMN(output, "func", count, "%" PRIu32, pair_at(&writer->frames, row).first);
    COLUMN(output, "category", count, "%" PRIu32, pair_at(&writer->frames, row).second);
    print_same(output, "subcategory", count, "0");
    print_same(output, "address", count, "-1");
    print_same(output, "inlineDepth", count, "0");
    for (size_t index = 0; index < G_N_ELEMENTS(unknown); index++)
        print_same(output, unknown[index], count, "null");
    fputc('}', output);
}

/* The strings are each function's name and file, and then each span's key. */
static void print_functions(const struct thread_writer *writer)
{
    FILE *output = writer->output;
    size_t count = writer->functions.rows->len;
    fprintf(output, ",\"funcTable\":{\"length\":%zu", count);
    COLUMN(output, "name", count, "%zu", 2 * row);
    COLUMN(output, "fileName", count, *function_at(writer, row)->file ? "%zu" : "null",
           2 * row + 1);
    COLUMN(output, "lineNumber", count,
           function_at(writer, row)->start_line > 0 ? "%" PRId64 : "null",
           function_at(writer, row)->start_line);
    print_same(output, "isJS", count, "false");
    print_same(output, "relevantForJS", count, "false");
    print_same(output, "resource", count, "-1");
    print_same(output, "columnNumber", count, "null");
    fputc('}', output);
}

static void print_markers(const struct thread_writer *writer, const GPtrArray *spans)
{
    FILE *output = writer->output;
    size_t count = spans ? spans->len : 0, first_key = 2 * (size_t)writer->functions.rows->len;
    const struct label_span *const *all = spans ? (const void *)spans->pdata : NULL;
    fprintf(output, ",\"markers\":{\"length\":%zu", count);
    COLUMN(output, "name", count, "%zu", first_key + row);
    COLUMN(output, "startTime", count, "%.3f", milliseconds(writer->profile, all[row]->start));
    COLUMN(output, "endTime", count, "%.3f",
           milliseconds(writer->profile, all[row]->start + all[row]->length));
    COLUMN(output, "phase", count, "%d", INTERVAL_PHASE);
    COLUMN(output, "category", count, "%d", CATEGORY_OTHER);
    fputs(",\"data\":[", output);
    for (size_t row = 0; row < count; row++) {
        print_json_text(output, &",{\"type\":\"Span\",\"value\":"[!row], all[row] -> value);
        fputc('}', output);
    }
    fputs("]},\"stringArray\":[", output);
    for (size_t row = 0; row < writer->functions.rows->len; row++) {
        print_json_text(output, row ? "," : "", function_at(writer, row)->name);
        print_json_text(output, ",", function_at(writer, row)->file);
    }
    for (size_t row = 0; row < count; row++)
        print_json_text(output, ",", all[row]->key);
    fputc(']', output);
}

static const char *text_of(const struct label_set *labels, const char *key, const char *otherwise)
{
    const struct label *label = label_set_find(labels, key);
    return label && label->text ? label->text : otherwise;
}

static int64_t number_of(const struct label_set *labels, const char *key, int64_t otherwise)
{
    const struct label *label = label_set_find(labels, key);
    return label && !label->text ? label->number : otherwise;
}

/* Threads that go by their name alone still need an id of their own. */
static void print_identity(const struct thread_writer *writer, const struct track *track,
                           size_t index)
{
    int64_t process = number_of(track->thread, LABEL_PROCESS_ID, writer->profile->process_id);
    int64_t thread = number_of(track->thread, LABEL_THREAD_ID, 0);
    FILE *output = writer->output;
    print_json_text(output, "{\"name\":", text_of(track->thread, LABEL_THREAD, "thread"));
    g_autofree char *id = g_strdup_printf("%" PRId64, process);
    print_json_text(
        output, ",\"processName\":",
        text_of(track->thread, LABEL_PROCESS, text_of(track->thread, LABEL_WORKER, "process")));
    print_json_text(output, ",\"pid\":", text_of(track->thread, LABEL_WORKER, id));
    fprintf(output,
            ",\"tid\":\"%" PRId64 ".%zu\",\"isMainThread\":%s,"
            "\"processType\":\"default\",\"processStartupTime\":0,\"processShutdownTime\":null,"
            "\"registerTime\":0,\"unregisterTime\":null,\"pausedRanges\":[],"
            "\"resourceTable\":{\"length\":0,\"lib\":[],\"name\":[],\"host\":[],\"type\":[]},"
            "\"nativeSymbols\":{\"length\":0,\"libIndex\":[],\"address\":[],\"name\":[],"
            "\"functionSize\":[]}",
            thread, index, thread == process ? "true" : "false");
}

static void print_thread(struct thread_writer writer, const struct track *track, size_t index,
                         const GPtrArray *spans, bool is_time)
{
    struct table *tables[] = {&writer.functions, &writer.frames, &writer.stacks};
    for (size_t table = 0; table < G_N_ELEMENTS(tables); table++)
        tables[table]->rows = g_array_new(false, false, sizeof(struct pair));
    print_identity(&writer, track, index);
    print_samples(&writer, track->events, is_time);
    print_stacks(&writer);
    print_frames(&writer);
    print_functions(&writer);
    print_markers(&writer, spans);
    fputc('}', writer.output);
    for (size_t table = 0; table < G_N_ELEMENTS(tables); table++) {
        lookup_deinit(&tables[table]->numbers);
        g_array_unref(tables[table]->rows);
    }
}

/* Arrays of struct label_span, by the labels of a thread that each was sampled on. */
static GHashTable *spans_by_thread(const Profile *profile, const NamedStacks *named)
{
    GHashTable *table = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autofree struct span_summary *summaries = summarize_spans(profile);
    for (size_t index = 0; index < profile->timeline->spans->len; index++) {
        if (!summaries[index].sample)
            continue;
        const void *thread =
            named->of_sample[summaries[index].sample - profile_sample(profile, 0)]->thread;
        if (!g_hash_table_contains(table, thread))
            g_hash_table_insert(table, (void *)thread, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(table, thread),
                        timeline_span(profile->timeline, index));
    }
    return table;
}

bool write_firefox(const struct report_request *request, FILE *output, GError **error)
{
    const Profile *profile = request->profile;
    if (!timeline_require(profile, "firefox", error))
        return false;
    const struct timeline *timeline = profile->timeline;
    if (timeline->kind != TIMELINE_TIME)
        return fail(error, "-firefox cannot apply: it is for CPU and wall profiles; -timeline and "
                           "-html show memory over time");
    int64_t period = timeline_period(profile);
    g_auto(NamedStacks) named = named_stacks_of(request, true);
    g_autoptr(GPtrArray) tracks =
        list_tracks(request, &named, MAX(period, (timeline->end - timeline->start) / MOST_PIECES));
    g_autoptr(GHashTable) spans = spans_by_thread(profile, &named);
    g_autofree uint32_t *stack_of_sample = g_new0(uint32_t, profile->samples->len);
    struct thread_writer writer = {profile, &named, output, .stack_of_sample = stack_of_sample};
    bool is_time =
        g_str_equal(profile_sample_type(profile, request->sample_index)->unit, "nanoseconds");

    print_json_text(output,
                    "{\"meta\":{\"product\":", *profile->command ? profile->command : "nprof");
    fprintf(output,
            ",\"interval\":%.15g,\"startTime\":%.3f,\"profilingStartTime\":%.3f,"
            "\"profilingEndTime\":%.3f,%s},\"libs\":[],\"threads\":[",
            (double)period / MILLISECOND, (double)timeline->origin / MILLISECOND,
            milliseconds(profile, timeline->start), milliseconds(profile, timeline->end),
            fixed_meta);
    for (size_t index = 0; index < tracks->len; index++) {
        const struct track *track = tracks->pdata[index];
        fputs(index ? ",\n" : "\n", output);
        print_thread(writer, track, index, g_hash_table_lookup(spans, track->thread), is_time);
    }
    fputs("]}\n", output);
    return true;
}
