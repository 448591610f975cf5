/* The call graph as a picture. Each function reduces the request's profile to its granularity. */
#pragma once

#include "report/report.h"

/* A bare <svg> element with no script and no style, as a string that the caller frees.
 *
 * Each node is a <g class="node"> whose <title> is an identifier such as "N7". It holds an <a>
 * whose xlink:title has the node's full printable name as its first line. Each edge is a <g
 * class="edge"> whose <title> is "N7->N9". The legend is the text outside both.
 *
 * If Graphviz is missing, the error is G_SPAWN_ERROR_NOENT in the domain G_SPAWN_ERROR. */
char *call_graph_svg(const struct report_request *request, GError **error);

bool write_dot(const struct report_request *request, FILE *output, GError **error);
bool write_svg(const struct report_request *request, FILE *output, GError **error);
bool write_png(const struct report_request *request, FILE *output, GError **error);
bool write_pdf(const struct report_request *request, FILE *output, GError **error);
bool write_gif(const struct report_request *request, FILE *output, GError **error);
bool write_postscript(const struct report_request *request, FILE *output, GError **error);
