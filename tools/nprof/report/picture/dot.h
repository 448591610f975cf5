/* Describes a call graph in Graphviz's DOT language. doc/reference/call-graphs.md says how to read
 * it. */
#pragma once

#include "report/report.h"

/* Reduces the request's profile to its granularity. The caller frees the result. */
GString *dot_describe(const struct report_request *request);
