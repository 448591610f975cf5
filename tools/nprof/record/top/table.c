#include "record/top/table.h"

#include "report/printable.h"
#include "transform/measure.h"

struct row {
    const struct cost *cost;
    int64_t values[COLUMNS];
};

static int compare_rows(const void *left, const void *right, void *order)
{
    const struct row *a = left, *b = right;
    for (int i = 0; i < COLUMNS; i++) {
        int column = (GPOINTER_TO_INT(order) + i) % COLUMNS;
        if (a->values[column] != b->values[column])
            return a->values[column] < b->values[column] ? 1 : -1;
    }
    return strcmp(a->cost->function, b->cost->function)
               ?: g_strcmp0(a->cost->thread, b->cost->thread);
}

static GArray *list_rows(const struct table *table)
{
    GArray *rows = g_array_new(false, false, sizeof(struct row));
    GHashTableIter all;
    g_hash_table_iter_init(&all, table->now->costs);
    for (const struct cost *cost; g_hash_table_iter_next(&all, (void **)&cost, NULL);) {
        struct cost recent = totals_find(table->recent, cost),
                    base = totals_find(table->base, cost);
        /* The library takes a little back when it has counted ahead. */
        struct row row = {cost,
                          {MAX(cost->flat - recent.flat, 0),
                           MAX(cost->cumulative - recent.cumulative, 0),
                           MAX(cost->flat - base.flat, 0), cost->cumulative - base.cumulative}};
        if ((cost->thread != NULL) == table->by_thread && cost->is_own_code == table->own_code &&
            row.values[CUMULATIVE] > 0)
            g_array_append_val(rows, row);
    }
    g_array_sort_with_data(rows, compare_rows, GINT_TO_POINTER(table->order));
    return rows;
}

static int64_t elapsed_since(const struct table *table, const Totals *earlier)
{
    return table->now->elapsed - (earlier ? earlier->elapsed : 0);
}

/* Of one processor. */
static double recent_percentage(const struct table *table, int64_t nanoseconds)
{
    return (double)nanoseconds / 10 / (double)MAX(elapsed_since(table, table->recent), 1);
}

static struct formatted format_time(int64_t nanoseconds)
{
    return format_measure((double)nanoseconds, "ns", "auto");
}

static char *summary(const struct table *table)
{
    const Totals *now = table->now;
    g_autofree char *processes =
        now->processes > 1 ? g_strdup_printf(", %u processes", now->processes) : NULL;
    return g_strdup_printf(
        "%.0f%% now; %s in %.0f s%s%s%s",
        recent_percentage(table, now->sum - (table->recent ? table->recent->sum : 0)),
        format_time(now->sum - (table->base ? table->base->sum : 0)).text,
        (double)elapsed_since(table, table->base) / G_USEC_PER_SEC, processes ?: "",
        table->own_code ? ", own code" : "", table->is_paused ? " (paused)" : "");
}

static char *heading(const struct table *table)
{
    static const char *const names[] = {"flat%", "cum%", "flat", "cum"};
    GString *text = g_string_new(NULL);
    for (enum column column = 0; column < COLUMNS; column++) {
        g_autofree char *name = g_strconcat(column == table->order ? ">" : "", names[column], NULL);
        g_string_append_printf(text, "%9s", name);
    }
    g_string_append(text, table->by_thread ? "  thread: function" : "  function");
    return g_string_free(text, false);
}

static char *format_row(const struct table *table, const struct row *row)
{
    g_autofree char *text = g_strdup_printf(
        "%8.1f%%%8.1f%%%9s%9s  %s%s%s", recent_percentage(table, row->values[RECENT_FLAT]),
        recent_percentage(table, row->values[RECENT_CUMULATIVE]),
        format_time(row->values[FLAT]).text, format_time(row->values[CUMULATIVE]).text,
        row->cost->thread ?: "", row->cost->thread ? ": " : "", row->cost->function);
    return printable_text(text);
}

GPtrArray *table_lines(const struct table *table, size_t height)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(lines, printable_text(table->title));
    g_ptr_array_add(lines, table->now ? summary(table) : g_strdup("waiting for samples"));
    g_ptr_array_add(lines, heading(table));
    g_autoptr(GArray) rows = table->now ? list_rows(table) : NULL;
    for (guint i = 0; rows && i < rows->len && lines->len < height; i++)
        g_ptr_array_add(lines, format_row(table, &g_array_index(rows, struct row, i)));
    g_ptr_array_set_size(lines, (int)MIN(lines->len, height));
    return lines;
}
