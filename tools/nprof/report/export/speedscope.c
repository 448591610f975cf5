/* -speedscope: speedscope's own JSON, with a sampled profile for each thread, the busiest first. */
#include "profile/diagnostics.h"
#include "report/export/exports.h"
#include "report/export/named_stacks.h"
#include "report/printable.h"

#include <inttypes.h>
#include <jansson.h>

/* speedscope knows its format by this text, and does not fetch it. */
#define SCHEMA "https://www.speedscope.app/file-format-schema.json"

struct thread {
    const struct label_set *labels;
    GPtrArray *stacks; /* struct named_stack */
    int64_t total;
};

static void free_thread(void *pointer)
{
    struct thread *thread = pointer;
    g_ptr_array_unref(thread->stacks);
    g_free(thread);
}

static struct thread *add_thread(GPtrArray *threads, const struct label_set *labels)
{
    struct thread *thread = g_new(struct thread, 1);
    *thread = (struct thread){labels, g_ptr_array_new(), 0};
    g_ptr_array_add(threads, thread);
    return thread;
}

static int compare_threads(const void *left, const void *right)
{
    int64_t left_total = (*(struct thread *const *)left)->total;
    int64_t right_total = (*(struct thread *const *)right)->total;
    return (left_total < right_total) - (left_total > right_total);
}

static GPtrArray *group_by_thread(const GPtrArray *stacks)
{
    GPtrArray *threads = g_ptr_array_new_with_free_func(free_thread);
    g_autoptr(GHashTable) by_labels = g_hash_table_new(NULL, NULL);
    bool has_negative = false;
    for (size_t index = 0; index < stacks->len; index++) {
        struct named_stack *stack = stacks->pdata[index];
        if (stack->value < 0) {
            has_negative = true;
            continue;
        }
        struct thread *thread = g_hash_table_lookup(by_labels, stack->thread);
        if (!thread) {
            thread = add_thread(threads, stack->thread);
            g_hash_table_insert(by_labels, (void *)stack->thread, thread);
        }
        g_ptr_array_add(thread->stacks, stack);
        thread->total = add_saturating(thread->total, stack->value);
    }
    if (has_negative)
        warn_user("speedscope cannot show negative values, so those stacks are left out");
    g_ptr_array_sort(threads, compare_threads);
    return threads;
}

static void print_string(FILE *output, const char *text)
{
    g_autofree char *printable = printable_text(text);
    json_auto_t *string = json_string(printable);
    json_dumpf(string, output, JSON_ENCODE_ANY);
}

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

static void print_thread(FILE *output, const struct thread *thread, const struct value_type *type)
{
    static const char *const units[] = {
        "nanoseconds", "microseconds", "milliseconds", "seconds", "bytes", NULL,
    };
    g_autofree char *title = thread_title(thread->labels, type->type);
    fputs("{\"type\":\"sampled\",\"name\":", output);
    print_string(output, title);
    fprintf(output, ",\"unit\":\"%s\",\"startValue\":0,\"endValue\":%" PRId64 ",\"samples\":[",
            g_strv_contains(units, type->unit) ? type->unit : "none", thread->total);
    for (size_t index = 0; index < thread->stacks->len; index++) {
        const struct named_stack *stack = thread->stacks->pdata[index];
        fputs(index ? ",[" : "[", output);
        for (size_t frame = 0; frame < stack->depth; frame++)
            fprintf(output, "%s%" PRIu32, frame ? "," : "", stack->frames[frame]->index);
        fputc(']', output);
    }
    fputs("],\"weights\":[", output);
    for (size_t index = 0; index < thread->stacks->len; index++)
        fprintf(output, "%s%" PRId64, index ? "," : "",
                ((struct named_stack *)thread->stacks->pdata[index])->value);
    fputs("]}", output);
}

static void print_frame(FILE *output, const struct named_frame *frame)
{
    fputs("{\"name\":", output);
    print_string(output, frame->name);
    if (*frame->file) {
        fputs(",\"file\":", output);
        print_string(output, frame->file);
    }
    if (frame->start_line > 0)
        fprintf(output, ",\"line\":%" PRId64, frame->start_line);
    fputc('}', output);
}

/* Written piece by piece: as a tree of JSON values, each frame of each stack would take 40 bytes.
 */
bool write_speedscope(const struct report_request *request, FILE *output,
                      G_GNUC_UNUSED GError **error)
{
    Profile *profile = request->profile;
    const struct value_type *type = profile_sample_type(profile, request->sample_index);
    g_auto(NamedStacks) named = named_stacks_of(request, true);
    g_autoptr(GPtrArray) threads = group_by_thread(named.stacks);
    if (threads->len == 0)
        add_thread(threads, profile_intern_labels(profile, NULL, 0));

    fputs("{\"$schema\":\"" SCHEMA "\",\"exporter\":\"nprof\",\"name\":", output);
    print_string(output, *profile->command ? profile->command : type->type);
    fputs(",\"activeProfileIndex\":0,\"shared\":{\"frames\":[", output);
    for (size_t index = 0; index < named.frames->len; index++) {
        fputs(index ? ",\n" : "\n", output);
        print_frame(output, named.frames->pdata[index]);
    }
    fputs("]},\"profiles\":[", output);
    for (size_t index = 0; index < threads->len; index++) {
        fputs(index ? ",\n" : "\n", output);
        print_thread(output, threads->pdata[index], type);
    }
    fputs("]}\n", output);
    return true;
}
