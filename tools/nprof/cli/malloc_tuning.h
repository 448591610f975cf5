/* Page faults would otherwise be a third of the time of a report on a large profile. */
#pragma once

/* Call it first. */
void tune_malloc(void);
