/* Each function between its callers and its callees, as text in Go pprof's layout. */
#pragma once

#include "report/report.h"

bool write_tree(const struct report_request *request, FILE *output, GError **error);

/* The same with nothing trimmed, for the functions that match the request's argument. */
bool write_peek(const struct report_request *request, FILE *output, GError **error);
