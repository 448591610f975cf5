#include "report/graph_view.h"
#include "report/legend.h"
#include "report/printable.h"
#include "report/text/text_reports.h"

bool write_top(const struct report_request *request, FILE *output, GError **error G_GNUC_UNUSED)
{
    struct graph_options options = graph_options_of(request);
    options.skip_edges = true;
    g_autoptr(GraphView) view = graph_view_new(request, &options);
    g_autoptr(GPtrArray) legend = graph_view_legend(view, false);
    legend_print(legend, output);

    fprintf(output, "%10s %6s %6s %10s %6s\n", "flat", "flat%", "sum%", "cum", "cum%");
    int64_t sum = 0;
    for (size_t index = 0; index < view->graph->node_count; index++) {
        const struct graph_node *node = view->graph->nodes[index];
        int64_t flat = graph_value(node->flat), cumulative = graph_value(node->cumulative);
        sum = add_values(sum, flat);
        fprintf(output, "%10s %s %s %10s %s  ", format_value(&view->format, flat).text,
                format_percentage(flat, request->total).text,
                format_percentage(sum, request->total).text,
                format_value(&view->format, cumulative).text,
                format_percentage(cumulative, request->total).text);
        print_text(output, node->place->title);
        fprintf(output, "%s\n", graph_inline_mark(node));
    }
    return true;
}
