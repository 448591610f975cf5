#include "report/report.h"

const struct report source_reports[] = {
    {0},
};
