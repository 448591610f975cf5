#include "report/graph_view.h"

#include "report/legend.h"

struct graph_options graph_options_of(const struct report_request *request)
{
    const struct report_options *flags = request->options;
    return (struct graph_options){
        .sample_index = request->sample_index,
        .order = flags->sort_by_cumulative ? GRAPH_BY_CUMULATIVE : GRAPH_BY_FLAT,
        .mean = flags->mean,
        .drop_negative = flags->drop_negative,
        .node_count = MAX(flags->node_count, 0),
        .node_fraction = flags->node_fraction,
        .edge_fraction = flags->edge_fraction,
    };
}

int64_t graph_smallest_value(const Graph *graph)
{
    uint64_t smallest = 0;
    for (size_t i = 0; i < graph->node_count; i++) {
        int64_t flat = graph_value(graph->nodes[i]->flat);
        uint64_t size = graph_magnitude(flat ? flat : graph_value(graph->nodes[i]->cumulative));
        if (size && (!smallest || size < smallest))
            smallest = size;
    }
    return (int64_t)MIN(smallest, INT64_MAX);
}

GraphView *graph_view_new(const struct report_request *request, const struct graph_options *options)
{
    aggregate_profile(request->profile, request->options->granularity,
                      request->options->no_inlines);
    GraphView *view = g_new(GraphView, 1);
    *view = (GraphView){request, graph_new(request->profile, options), value_format_of(request)};
    if (view->graph->node_count)
        value_format_choose_unit(&view->format, graph_smallest_value(view->graph), request->total,
                                 false);
    return view;
}

void graph_view_free(GraphView *view)
{
    graph_free(view->graph);
    g_free(view);
}

GPtrArray *graph_view_legend(const GraphView *view, bool with_edges)
{
    const Graph *graph = view->graph;
    uint64_t shown = 0;
    for (size_t i = 0; i < graph->node_count; i++)
        shown += graph_value(graph->nodes[i]->flat);
    struct legend_trimming trimming = {
        .shown_value = (int64_t)shown,
        .shown_nodes = graph->node_count,
        .nodes_above_cutoff = graph->eligible_nodes,
        .dropped_nodes = graph->dropped_nodes,
        .dropped_edges = with_edges ? graph->dropped_edges : 0,
    };
    GPtrArray *legend = legend_new(view->request, &view->format);
    legend_add_trimming(legend, view->request, &view->format, &trimming);
    return legend;
}
