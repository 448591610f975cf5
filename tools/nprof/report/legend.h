/* The lines at the head of a report. A legend is a GPtrArray that owns its strings, each of them
 * one line of printable text (report/printable.h) with no newline. */
#pragma once

#include "report/units.h"

/* What trimming left of a graph. */
struct legend_trimming {
    int64_t shown_value; /* the sum of the shown nodes' flat values */
    size_t shown_nodes;
    size_t nodes_above_cutoff;           /* before -nodecount was applied */
    size_t dropped_nodes, dropped_edges; /* by -nodefraction and -edgefraction */
};

/* File, Build ID, comments, Type, Time, Duration, Clock and States, all left out under
 * -compact_labels; then each loss of 1% or more, and the active filters. */
GPtrArray *legend_new(const struct report_request *request, const struct value_format *format);

/* Adds "Showing nodes accounting for ...", and what was dropped. */
void legend_add_trimming(GPtrArray *legend, const struct report_request *request,
                         const struct value_format *format, const struct legend_trimming *trimming);

enum loss_size {
    LOSS_NOTABLE, /* 1% of the profile or more */
    LOSS_SLIGHT,
};

/* Adds a warning for each loss of this size. */
void legend_add_losses(GPtrArray *legend, const struct report_request *request,
                       enum loss_size size);

void legend_add(GPtrArray *legend, const char *format, ...) G_GNUC_PRINTF(2, 3);
void legend_print(const GPtrArray *legend, FILE *output);
