/* gperftools' heap profiler interface, under any allocator. Link with -lnprof or -lprofiler.
 * These act on the main heap profile of <nprof/heap.h>, and report failures on stderr. */
#ifndef NPROF_GPERFTOOLS_HEAP_PROFILER_H
#define NPROF_GPERFTOOLS_HEAP_PROFILER_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Dumps go to PREFIX.0001.heap and so on. It does nothing if the profile is running. */
void HeapProfilerStart(const char *prefix);

int IsHeapProfilerRunning(void);

/* Forgets what was recorded, and writes no dump. */
void HeapProfilerStop(void);

/* Writes the next numbered dump, and names it and the reason on stderr. */
void HeapProfilerDump(const char *reason);

/* A dump as a string, which the caller must free(). It is empty if no profile is running. */
char *GetHeapProfile(void);

#ifdef __cplusplus
}
#endif

#endif
