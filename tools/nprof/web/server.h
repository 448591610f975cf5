/* -http: serves the page until it is told to stop. No request names a file, so none is served.
 *
 *     GET /                         the page
 *     POST /graph?type=N&total=T    the call graph of sample type N with T as 100%, in JSON. The
 *                                   body has a byte for each of the page's samples: 1 to count
 *                                   it, -1 to count it negated, else 0.
 *
 * The page does the filtering, so that all its views agree on what a filter means. */
#pragma once

#include "report/report.h"

bool serve_page(const struct report_request *request, FILE *output, GError **error);
