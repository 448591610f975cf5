/* Prints a report's values and percentages as Go pprof does. The results are safe to print. */
#pragma once

#include "report/report.h"
#include "transform/measure.h"
#include "transform/samples.h"

struct value_format {
    const char *sample_unit; /* what the values are in */
    const char *unit;        /* what to print them in; "minimum" lets each value have its own */
    double ratio;            /* 1 / -divide_by */
};

/* The format that -unit and -divide_by ask for. */
struct value_format value_format_of(const struct report_request *request);

/* Unless the user chose a unit, picks one for the whole report. `smallest` is the least non-zero
 * magnitude among the rows (a row's flat value, or its cumulative one where flat is 0), or 0.
 * `whole_numbers` is for formats that cannot hold fractions. */
void value_format_choose_unit(struct value_format *format, int64_t smallest, int64_t total,
                              bool whole_numbers);

/* "1.50s", "512kB", "0" */
struct formatted format_value(const struct value_format *format, int64_t value);

/* The same amount as a number and its unit. */
struct measure scale_value(const struct value_format *format, int64_t value);

/* The magnitude of value / total, padded to six columns: "  100%", " 5.25%", " 0.42%". */
struct formatted format_percentage(int64_t value, int64_t total);

/* With -mean, a row shows the sum of its samples' values over the sum of their divisors. Without
 * it every divisor is 0, and mean_value() gives the sum back. */
static inline int64_t sample_divisor(const struct report_request *request,
                                     const struct sample *sample)
{
    return request->options->mean ? sample->values[0] : 0;
}
