/* Lays out the table of nprof top. */
#pragma once

#include "record/top/totals.h"

enum column {
    RECENT_FLAT,
    RECENT_CUMULATIVE,
    FLAT,
    CUMULATIVE,
    COLUMNS
};

struct table {
    const char *title;
    /* Percentages are for the time from `recent` to `now`, and amounts for that from `base`. Each
     * may be NULL. */
    const Totals *base, *recent, *now;
    enum column order;
    bool by_thread, own_code, is_paused;
};

/* At most `height` lines, which are printable and not yet cut to any width. */
GPtrArray *table_lines(const struct table *table, size_t height);
