/* The older name of this header. */
#include <gperftools/profiler.h>
