#include "report/report.h"

const struct report web_reports[] = {
    {0},
};
