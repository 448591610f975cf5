/* The profile in Callgrind's format, for KCachegrind and callgrind_annotate: the cost of every
 * address, and of every call from it. */
#pragma once

#include "report/report.h"

bool write_callgrind(const struct report_request *request, FILE *output, GError **error);
