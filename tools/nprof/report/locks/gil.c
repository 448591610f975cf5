#include "profile/locks.h"
#include "report/legend.h"
#include "report/locks/lock_reports.h"

/* Set by nprof.dask. */
#define LABEL_TASK "task"
#define OTHER_WORKERS "(other)"

enum {
    MOST_TASKS = 8
};

struct gil_use {
    const char *task;
    int64_t wall, held, waited;
};

static void add_sample(struct gil_use *use, const struct sample *sample, size_t column)
{
    int64_t time = sample->values[column];
    use->wall = add_values(use->wall, time);
    if (sample_label_text(sample, LABEL_GIL))
        use->held = add_values(use->held, time);
    if (g_strcmp0(sample_label_text(sample, LABEL_LOCK), LOCK_NAME_GIL) == 0)
        use->waited = add_values(use->waited, time);
}

static int most_held_first(const void *left, const void *right)
{
    const struct gil_use *a = left, *b = right;
    return a->held != b->held ? (a->held > b->held ? -1 : 1) : strcmp(a->task, b->task);
}

static struct formatted describe_part(int64_t time, int64_t whole)
{
    struct formatted text;
    g_snprintf(text.text, sizeof text.text, "%s (%.0f%%)",
               format_measure((double)time, "ns", "auto").text,
               whole > 0 ? 100 * (double)time / (double)whole : 0);
    return text;
}

static void add_tasks(GPtrArray *legend, GHashTable *tasks)
{
    g_autoptr(GList) rows = g_list_sort(g_hash_table_get_values(tasks), most_held_first);
    size_t shown = 0;
    for (const GList *row = rows; row && shown++ < MOST_TASKS; row = row->next) {
        const struct gil_use *use = row->data;
        legend_add(legend, "   task %s: held %s, waited for %s, of its %s", use->task,
                   describe_part(use->held, use->wall).text,
                   describe_part(use->waited, use->wall).text,
                   format_measure((double)use->wall, "ns", "auto").text);
    }
}

/* How many processes had a GIL, or 0 if that is unknown. Dask's workers may share a process, and
 * what it does outside their tasks then has the label of only one. */
static guint count_processes(const Profile *profile)
{
    g_autoptr(GHashTable) ids = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) workers = g_hash_table_new(g_str_hash, g_str_equal);
    bool is_cluster = false;
    for (size_t index = 0; index < profile->samples->len; index++) {
        const struct sample *sample = profile_sample(profile, index);
        const struct label *process = label_set_find(sample->labels, LABEL_PROCESS_ID);
        const char *worker = process ? NULL : sample_label_text(sample, LABEL_WORKER);
        is_cluster |= worker != NULL;
        if (process && sample_label_text(sample, LABEL_GIL))
            g_hash_table_add(ids, GSIZE_TO_POINTER(process->number));
        if (worker && !sample_label_text(sample, LABEL_TASK))
            g_hash_table_add(workers, (void *)worker);
    }
    if (!is_cluster)
        return MAX(g_hash_table_size(ids), 1);
    return g_hash_table_contains(workers, OTHER_WORKERS)
               ? 0
               : g_hash_table_size(ids) + g_hash_table_size(workers);
}

void legend_add_gil(GPtrArray *legend, const struct report_request *request)
{
    const Profile *profile = request->profile;
    size_t column;
    if (blocking_column(profile) < 0 || !find_sample_index(profile, "wall", &column, NULL) ||
        profile_is_difference(profile))
        return;
    struct gil_use all = {0};
    g_autoptr(GHashTable) tasks = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (size_t index = 0; index < profile->samples->len; index++) {
        const struct sample *sample = profile_sample(profile, index);
        const char *task = sample_label_text(sample, LABEL_TASK);
        add_sample(&all, sample, column);
        if (task && !g_hash_table_contains(tasks, task))
            g_hash_table_insert(tasks, (void *)task,
                                g_memdup2(&(struct gil_use){.task = task}, sizeof all));
        if (task)
            add_sample(g_hash_table_lookup(tasks, task), sample, column);
    }
    if (!all.held && !all.waited)
        return;
    /* Each process has a GIL of its own. Sampling can put the sum a little over the whole. */
    guint count = count_processes(profile);
    double whole = (double)profile->duration * count;
    g_autofree char *each = count > 1 ? g_strdup_printf(" in %u processes", count) : g_strdup("");
    if (whole > 0)
        legend_add(
            legend, "GIL: held %.0f%% of the time%s, waited for %s (%.2f threads on average)",
            MIN(100 * (double)all.held / whole, 100), each,
            format_measure((double)all.waited, "ns", "auto").text, (double)all.waited / whole);
    else
        legend_add(legend, "GIL: held for %s, waited for %s",
                   format_measure((double)all.held, "ns", "auto").text,
                   format_measure((double)all.waited, "ns", "auto").text);
    add_tasks(legend, tasks);
}
