/* The reports that other programs read (doc/formats.md). */
#pragma once

#include "report/report.h"

bool write_proto(const struct report_request *request, FILE *output, GError **error);
bool write_raw(const struct report_request *request, FILE *output, GError **error);
bool write_collapsed(const struct report_request *request, FILE *output, GError **error);
bool write_speedscope(const struct report_request *request, FILE *output, GError **error);
