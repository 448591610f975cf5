/* Opens things in the user's browser, or in another viewer. */
#pragma once

#include "report/report.h"

/* Starts the first command in $BROWSER that exists, or else the desktop's, and does not wait. */
bool open_in_browser(const char *url, GError **error);

/* Writes a finished report to a temporary file, and starts the report's viewer on that. */
bool open_in_viewer(const struct report *report, const char *bytes, size_t size, GError **error);
