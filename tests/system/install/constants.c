/* Values that programs have compiled in, and that no function's type shows. */
#include <nprof.h>

#define KEEP(name, value) _Static_assert((name) == (value), #name " has changed")

KEEP(NPROF_CLOCK_DEFAULT, 0);
KEEP(NPROF_CLOCK_CPU, 1);
KEEP(NPROF_CLOCK_WALL, 2);
KEEP(NPROF_DEFAULT, 0);
KEEP(NPROF_ON, 1);
KEEP(NPROF_OFF, 2);
KEEP(NPROF_CAPTURE_CPU, 0);
KEEP(NPROF_CAPTURE_WALL, 1);
KEEP(NPROF_CAPTURE_HEAP, 2);
KEEP(NPROF_HEAP_MAIN, 0);
KEEP(NPROF_MAX_LABEL_VALUE, 191); /* nprof::scoped_label has a buffer of this size */
