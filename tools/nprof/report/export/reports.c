#include "report/report.h"

const struct report export_reports[] = {
    {0},
};
