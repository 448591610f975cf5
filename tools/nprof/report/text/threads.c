#include "report/legend.h"
#include "report/printable.h"
#include "report/states.h"
#include "report/text/text_reports.h"

#include <inttypes.h>

/* A thread that was renamed has one of these for each of its names. */
struct thread {
    const char *name; /* interned */
    int64_t id;       /* or 0 */
    int64_t value, divisor;
    int64_t by_state[STATE_COUNT];
};

struct thread_table {
    GPtrArray *threads;
    bool has_state[STATE_COUNT];
};

static guint hash_thread(const void *pointer)
{
    const struct thread *thread = pointer;
    return g_direct_hash(thread->name) ^ g_int64_hash(&thread->id);
}

static gboolean is_same_thread(const void *left_pointer, const void *right_pointer)
{
    const struct thread *left = left_pointer, *right = right_pointer;
    return left->name == right->name && left->id == right->id;
}

static int64_t shown_value(const struct thread *thread)
{
    return mean_value(thread->value, thread->divisor);
}

static int compare_threads(const void *left_pointer, const void *right_pointer)
{
    const struct thread *left = *(void *const *)left_pointer,
                        *right = *(void *const *)right_pointer;
    uint64_t left_size = value_magnitude(shown_value(left));
    uint64_t right_size = value_magnitude(shown_value(right));
    if (left_size != right_size)
        return left_size > right_size ? -1 : 1;
    if (left->name != right->name)
        return strcmp(left->name, right->name);
    return (left->id > right->id) - (left->id < right->id);
}

static struct thread_table collect_threads(const struct report_request *request)
{
    struct thread_table table = {.threads = g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(GHashTable) known = g_hash_table_new(hash_thread, is_same_thread);
    const char *no_name = profile_intern(request->profile, "<unknown>");

    for (size_t index = 0; index < request->profile->samples->len; index++) {
        const struct sample *sample = profile_sample(request->profile, index);
        const struct label *name = label_set_find(sample->labels, LABEL_THREAD);
        const struct label *id = label_set_find(sample->labels, LABEL_THREAD_ID);
        int64_t value = sample->values[request->sample_index];
        if (!value)
            continue;

        struct thread key = {.name = name && name->text ? name->text : no_name,
                             .id = id ? id->number : 0};
        struct thread *thread = g_hash_table_lookup(known, &key);
        if (!thread) {
            thread = g_memdup2(&key, sizeof key);
            g_ptr_array_add(table.threads, thread);
            g_hash_table_add(known, thread);
        }
        thread->value = add_values(thread->value, value);
        thread->divisor = add_values(thread->divisor, sample_divisor(request, sample));
        size_t state = state_of(sample);
        if (state < STATE_COUNT) {
            thread->by_state[state] = add_values(thread->by_state[state], value);
            table.has_state[state] = true;
        }
    }
    g_ptr_array_sort(table.threads, compare_threads);
    return table;
}

static void print_thread(const struct thread *thread, const struct thread_table *table,
                         const struct value_format *format, int64_t total, FILE *output)
{
    fprintf(output, "%10s %s", format_value(format, shown_value(thread)).text,
            format_percentage(shown_value(thread), total).text);
    for (size_t column = 0; column < STATE_COUNT; column++)
        if (table->has_state[column])
            fprintf(
                output, " %10s",
                format_value(format, mean_value(thread->by_state[column], thread->divisor)).text);
    if (thread->id)
        fprintf(output, " %8" PRId64 "  ", thread->id);
    else
        fprintf(output, " %8s  ", "-");
    print_text(output, thread->name);
    fputc('\n', output);
}

bool write_threads(const struct report_request *request, FILE *output, GError **error G_GNUC_UNUSED)
{
    struct thread_table table = collect_threads(request);
    g_autoptr(GPtrArray) threads = table.threads;
    size_t limit = request->options->node_count;
    size_t shown = limit ? MIN(limit, threads->len) : threads->len;

    struct value_format format = value_format_of(request);
    int64_t smallest = shown ? (int64_t)value_magnitude(shown_value(threads->pdata[shown - 1])) : 0;
    value_format_choose_unit(&format, smallest, request->total, false);
    g_autoptr(GPtrArray) legend = legend_new(request, &format);
    legend_add(legend, "Showing %zu of %u threads, of %s total", shown, threads->len,
               format_value(&format, request->total).text);
    legend_print(legend, output);

    fprintf(output, "%10s %6s", "total", "total%");
    for (size_t column = 0; column < STATE_COUNT; column++)
        if (table.has_state[column])
            fprintf(output, " %10s", state_names[column]);
    fprintf(output, " %8s  %s\n", "id", "thread");
    for (size_t index = 0; index < shown; index++)
        print_thread(threads->pdata[index], &table, &format, request->total, output);
    return true;
}
