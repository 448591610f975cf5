/* -flame: one SVG, complete as a still picture, to which a script adds zoom and search. */
#pragma once

#include "report/report.h"

bool write_flame_svg(const struct report_request *request, FILE *output, GError **error);
