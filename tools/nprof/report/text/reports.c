#include "report/text/text_reports.h"

const struct report text_reports[] = {
    {.name = "top", .alias = "text", .help = "The costliest functions", .write = write_top},
    {.name = "traces", .help = "Every stack, with its labels", .write = write_traces},
    {.name = "tags", .help = "The cost of each value of each label", .write = write_tags},
    {.name = "threads", .help = "The cost of each thread", .write = write_threads},
    {.name = "comments", .help = "The profile's comments and losses", .write = write_comments},
    {0},
};
