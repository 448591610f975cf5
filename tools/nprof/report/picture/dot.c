#include "report/picture/dot.h"

#include "report/graph_view.h"
#include "report/legend.h"
#include "report/picture/dot_text.h"
#include "report/picture/short_name.h"
#include "report/printable.h"
#include "transform/samples.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Sizes of text, in points. */
enum {
    SMALLEST_NAME = 11,
    LARGEST_NAME = 28,
    SMALLEST_DETAIL = 9,
    LEGEND_TEXT = 13,
    LEGEND_TITLE = 18,
};

/* In characters: what keeps a file's name, a legend and an edge's tooltip in proportion. */
enum {
    DETAIL_WIDTH = 34,
    LEGEND_WIDTH = 110,
    EDGE_NAME_WIDTH = 200,
};

/* Nearly every system has Arial or a font of the same widths, so text fits its box elsewhere too.
 */
#define FONT "\"Arial,sans-serif\""
#define INK "#1c1c1c"
#define FAINT_INK "#4a4a4a"

/* Colours for no cost, half way and all of it. */
typedef uint32_t Ramp[3];

static const struct palette {
    Ramp fill, line;
} warm = {{0xf7f7f5, 0xffdfae, 0xff9d7a}, {0xa8a8a4, 0xd9822b, 0xb81f14}},
  /* For what shrank. Not green, which many readers cannot tell from red. */
    cool = {{0xf7f7f5, 0xcfe5f7, 0x8dbdf0}, {0xa8a8a4, 0x4b93cf, 0x174f9e}};

struct drawing {
    GString *dot;
    const GraphView *view;
    double largest_flat;
    double hottest; /* the value that gets the deepest colour */
    bool is_difference;
};

/* From 0 to 1. The root spreads out the small shares, which most nodes have. */
static double heat(const struct drawing *drawing, int64_t value)
{
    return drawing->hottest ? sqrt(fmin(fabs((double)value) / drawing->hottest, 1)) : 0;
}

static uint32_t blend(const Ramp ramp, double position)
{
    int segment = position >= 0.5;
    double weight = 2 * position - segment;
    uint32_t colour = 0;
    for (int shift = 0; shift < 24; shift += 8) {
        double from = ramp[segment] >> shift & 0xff, to = ramp[segment + 1] >> shift & 0xff;
        colour |= (uint32_t)lround(from + (to - from) * weight) << shift;
    }
    return colour;
}

static const struct palette *palette_for(int64_t value)
{
    return value < 0 ? &cool : &warm;
}

/* printf's %f would follow the user's locale. */
static void append_number(GString *dot, const char *attribute, double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append_printf(dot, " %s=%s", attribute,
                           g_ascii_formatd(text, sizeof text, "%.2f", value));
}

/* "1.50s", or in a difference "+1.50s". */
static char *describe_value(const struct drawing *drawing, int64_t value)
{
    return g_strconcat(drawing->is_difference && value > 0 ? "+" : "",
                       format_value(&drawing->view->format, value).text, NULL);
}

/* "1.50s (12.50%)" */
static char *describe_share(const struct drawing *drawing, int64_t value)
{
    g_autofree char *amount = describe_value(drawing, value);
    struct formatted share = format_percentage(value, drawing->view->request->total);
    return value ? g_strdup_printf("%s (%s)", amount, g_strchug(share.text)) : g_strdup("0");
}

struct text_style {
    int size;
    const char *colour;
    bool is_bold, is_left_aligned;
};

/* One row of a label's table for each line of `text`, if it has any. */
static void append_rows(GString *dot, const char *text, struct text_style style)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        if (!**line)
            continue;
        g_string_append_printf(dot, "<tr><td%s><font point-size=\"%d\" color=\"%s\">%s",
                               style.is_left_aligned ? " align=\"left\"" : "", style.size,
                               style.colour, style.is_bold ? "<b>" : "");
        dot_append_label_text(dot, *line);
        g_string_append_printf(dot, "%s</font></td></tr>", style.is_bold ? "</b>" : "");
    }
}

#define LABEL_START "label=<<table border=\"0\" cellspacing=\"2\" cellpadding=\"0\">"
#define LABEL_END "</table>>"

static void append_legend(const struct drawing *drawing)
{
    g_autoptr(GPtrArray) legend = graph_view_legend(drawing->view, true);
    g_string_append(drawing->dot, "graph [labelloc=t labeljust=l " LABEL_START);
    for (size_t i = 0; i < legend->len; i++) {
        bool is_title = i == 0 && g_str_has_prefix(legend->pdata[i], "File: ");
        g_autofree char *line = elide_text(legend->pdata[i], LEGEND_WIDTH);
        append_rows(
            drawing->dot, line,
            (struct text_style){is_title ? LEGEND_TITLE : LEGEND_TEXT, INK, is_title, true});
    }
    struct text_style key = {SMALLEST_NAME, FAINT_INK, .is_left_aligned = true};
    append_rows(drawing->dot,
                drawing->is_difference
                    ? " \nLarge text: changed much itself. Orange to red: grew. Blue: shrank."
                    : " \nLarge text: costs much itself. Red: costs much with its callees.",
                key);
    append_rows(drawing->dot, "Dashed: calls through nodes that are not shown.\n ", key);
    g_string_append(drawing->dot, LABEL_END "]\n");
}

/* "server.cc:120", "server.cc" or "" */
static char *describe_source(const struct place *place)
{
    const char *slash = strrchr(place->file, '/');
    const char *file = slash ? slash + 1 : place->file;
    g_autofree char *source =
        place->line ? g_strdup_printf("%s:%" G_GINT64_FORMAT, file, place->line) : g_strdup(file);
    return elide_text(source, DETAIL_WIDTH);
}

static void append_place(GString *dot, const struct place *place, struct text_style heading,
                         struct text_style detail)
{
    g_autofree char *source = describe_source(place);
    if (!*place->name && *source) {
        append_rows(dot, source, heading);
        return;
    }
    struct short_name name = short_name_of(*place->name ? place->name : place->title);
    append_rows(dot, name.scope, detail);
    append_rows(dot, name.name, heading);
    short_name_deinit(&name);
    append_rows(dot, source, detail);
    if (*place->name && place->address) {
        g_autofree char *address = g_strdup_printf("0x%" G_GINT64_MODIFIER "x", place->address);
        append_rows(dot, address, detail);
    }
}

static void append_node(const struct drawing *drawing, const struct graph_node *node)
{
    GString *dot = drawing->dot;
    int64_t flat = graph_value(node->flat), cumulative = graph_value(node->cumulative);
    g_autofree char *flat_text = describe_share(drawing, flat);
    g_autofree char *cumulative_text = describe_share(drawing, cumulative);
    g_autofree char *values = flat == cumulative ? g_strdup(flat_text)
                                                 : g_strconcat(flat_text, flat ? "\n" : " ", "of ",
                                                               cumulative_text, NULL);

    /* A box's area, not its height, follows its cost. */
    double growth = flat ? sqrt(fabs((double)flat) / drawing->largest_flat) : 0;
    int size = SMALLEST_NAME + (int)lround((LARGEST_NAME - SMALLEST_NAME) * growth);
    struct text_style detail = {.size = MAX(size * 2 / 3, SMALLEST_DETAIL), .colour = FAINT_INK};
    g_string_append_printf(dot, "N%u [" LABEL_START, node->id);
    append_place(dot, node->place, (struct text_style){size, INK, .is_bold = true}, detail);
    detail.colour = INK;
    append_rows(dot, values, detail);

    const struct palette *palette = palette_for(cumulative);
    double warmth = heat(drawing, cumulative);
    g_string_append_printf(dot, LABEL_END " color=\"#%06x\" fillcolor=\"#%06x\" tooltip=",
                           blend(palette->line, warmth), blend(palette->fill, warmth));
    g_autofree char *title = printable_text(node->place->title);
    g_autofree char *tooltip =
        g_strdup_printf("%s\nflat %s, cumulative %s", title, flat_text, cumulative_text);
    dot_append_tooltip(dot, tooltip);
    g_string_append(dot, "]\n");
}

static void append_edge(const struct drawing *drawing, const struct graph_edge *edge)
{
    GString *dot = drawing->dot;
    int64_t value = graph_value(edge->weight);
    double warmth = heat(drawing, value), share = warmth * warmth;
    g_autofree char *amount = describe_value(drawing, value);
    g_string_append_printf(dot, "N%u -> N%u [label=<&nbsp;&nbsp;", edge->caller->id,
                           edge->callee->id);
    dot_append_label_text(dot, amount);
    /* Graphviz keeps heavy edges short and straight. */
    g_string_append_printf(dot, "%s> color=\"#%06x\" weight=%d%s",
                           edge->is_inlined ? "<br/>&nbsp;&nbsp;(inline)" : "",
                           blend(palette_for(value)->line, warmth), 1 + (int)(100 * share),
                           edge->is_residual ? " style=dashed" : "");
    append_number(dot, "penwidth", 0.7 + 3 * warmth + share);

    g_autofree char *caller = elide_text(edge->caller->place->title, EDGE_NAME_WIDTH);
    g_autofree char *callee = elide_text(edge->callee->place->title, EDGE_NAME_WIDTH);
    g_autofree char *total = describe_share(drawing, value);
    g_autofree char *tooltip =
        g_strdup_printf("%s %s %s\n%s", caller, edge->is_residual ? "→ … →" : "→", callee, total);
    g_string_append(dot, " tooltip=");
    dot_append_tooltip(dot, tooltip);
    g_string_append(dot, " labeltooltip=");
    dot_append_tooltip(dot, tooltip);
    g_string_append(dot, "]\n");
}

static bool is_difference(const struct report_request *request)
{
    for (size_t i = 0; i < request->profile->samples->len; i++)
        if (profile_sample(request->profile, i)->values[request->sample_index] < 0)
            return true;
    return false;
}

/* Graphviz walks the nodes in the order given, and points upwards whichever edge closes a cycle.
 * With the roots first and then the costliest nodes, that is a light edge, not the hot path. */
static int compare_for_layout(const void *left, const void *right)
{
    const struct graph_node *a = *(struct graph_node *const *)left;
    const struct graph_node *b = *(struct graph_node *const *)right;
    if (!a->callers.count != !b->callers.count)
        return a->callers.count ? 1 : -1;
    uint64_t cost_a = graph_magnitude(a->cumulative.sum),
             cost_b = graph_magnitude(b->cumulative.sum);
    if (cost_a != cost_b)
        return cost_a > cost_b ? -1 : 1;
    return (a->id > b->id) - (a->id < b->id);
}

GString *dot_describe(const struct report_request *request)
{
    struct graph_options options = graph_options_of(request);
    options.order = GRAPH_BY_INTEREST;
    options.call_tree = request->options->call_tree;
    g_autoptr(GraphView) view = graph_view_new(request, &options);
    const Graph *graph = view->graph;
    if (graph->node_count)
        qsort(graph->nodes, graph->node_count, sizeof *graph->nodes, compare_for_layout);

    struct drawing drawing = {.view = view, .is_difference = is_difference(request)};
    /* The hot path stands out however little a filter kept, but a small change stays pale. */
    int64_t kept = profile_total(request->profile, request->sample_index, options.mean);
    drawing.hottest = fabs((double)(drawing.is_difference ? request->total : kept));
    for (size_t i = 0; i < graph->node_count; i++)
        drawing.largest_flat =
            fmax(drawing.largest_flat, fabs((double)graph_value(graph->nodes[i]->flat)));

    drawing.dot = g_string_new(
        "digraph \"Call graph\" {\n"
        "graph [fontname=" FONT " pad=0.2 nodesep=0.2 ranksep=0.3]\n"
        "node [fontname=" FONT " shape=box style=\"rounded,filled\" margin=\"0.07,0.06\""
        " height=0.3]\n"
        "edge [fontname=" FONT " fontsize=10 fontcolor=\"" FAINT_INK "\" arrowsize=0.7]\n");
    append_legend(&drawing);
    for (size_t i = 0; i < graph->node_count; i++)
        append_node(&drawing, graph->nodes[i]);
    for (size_t i = 0; i < graph->node_count; i++)
        for (size_t j = 0; j < graph->nodes[i]->callees.count; j++)
            append_edge(&drawing, graph->nodes[i]->callees.edges[j]);
    return g_string_append(drawing.dot, "}\n");
}
