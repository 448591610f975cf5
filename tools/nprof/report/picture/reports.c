#include "report/report.h"

const struct report picture_reports[] = {
    {0},
};
