/* A profile's graph as the user's flags shape it, with the unit to print it in. */
#pragma once

#include "graph/graph.h"
#include "report/units.h"

typedef struct graph_view {
    const struct report_request *request;
    Graph *graph;
    struct value_format format;
} GraphView;

/* What the flags ask for. Like Go pprof's text reports, it leaves -call_tree out. */
struct graph_options graph_options_of(const struct report_request *request);

/* Reduces the request's profile to the request's granularity, and builds the graph. */
GraphView *graph_view_new(const struct report_request *request,
                          const struct graph_options *options);
void graph_view_free(GraphView *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GraphView, graph_view_free)

/* The whole legend (report/legend.h). Dropped edges are mentioned only if `with_edges`. */
GPtrArray *graph_view_legend(const GraphView *view, bool with_edges);

/* The `smallest` of value_format_choose_unit(). */
int64_t graph_smallest_value(const Graph *graph);
