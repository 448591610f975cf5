#include "report/report.h"

const struct report text_reports[] = {
    {0},
};
