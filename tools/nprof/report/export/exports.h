/* The reports that other programs read (doc/reference/import-and-export.md). */
#pragma once

#include "report/report.h"

bool write_proto(const struct report_request *request, FILE *output, GError **error);
bool write_raw(const struct report_request *request, FILE *output, GError **error);
bool write_collapsed(const struct report_request *request, FILE *output, GError **error);
bool write_firefox(const struct report_request *request, FILE *output, GError **error);
bool write_speedscope(const struct report_request *request, FILE *output, GError **error);

/* As write_proto. With an id, the file stands in for the first one of that run. */
void write_run_as_proto(const Profile *profile, uint64_t run_id, FILE *output);
