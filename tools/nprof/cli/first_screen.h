/* Defaults and hints for a report with no flags: chooses its sample type, or suggests a flag. */
#pragma once

#include "cli/options.h"

/* Where little of a heap is still in use and no type was asked for, sets the request's to the peak,
 * and says so. */
void open_on_peak(struct report_request *request, const struct options *options);

/* Suggests -own_code if the system's functions will crowd the user's out of the report. */
void suggest_own_code(const struct report_request *request, const struct options *options);

/* Adds a line to the heading of a heap profile: how much of the resident memory it accounts for. */
void compare_with_resident_memory(struct report_request *request, const struct options *options);
