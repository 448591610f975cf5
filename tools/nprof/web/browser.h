/* Opens things in the user's browser. */
#pragma once

#include "report/report.h"

/* Starts the first command in $BROWSER that exists, or else the desktop's, and does not wait. */
bool open_in_browser(const char *url, GError **error);

/* -web: writes the page to a temporary file, and opens that. */
bool open_page(const struct report_request *request, FILE *output, GError **error);
