/* Heap profiles: who allocated memory, who holds it, and who held it at the peak.
 * <nprof.h> includes this file, and what it says about threads, errors and structs holds here. */
#include <nprof.h>

#ifndef NPROF_HEAP_H
#define NPROF_HEAP_H

#ifdef __cplusplus
extern "C" {
#endif

/* Several heap profiles can be recorded at once, each with its own options. One sees only what is
 * allocated after its start. An id is never used twice, but for the main profile's: that is the one
 * that HEAPPROFILE and HeapProfilerStart begin. */
typedef uint64_t nprof_heap_id;
#define NPROF_HEAP_MAIN 0
#define NPROF_MAX_HEAP_PROFILES 16 /* besides the main one */

/* A member left at 0 takes its value from the environment, or else its default. */
struct nprof_heap_options {
    size_t size;
    /* Where dumps go by themselves: as the heap grows, at the stop and at exit. Give at most one.
     * With neither, the profile is written only on request. */
    const char *path;   /* one file, which each dump replaces */
    const char *prefix; /* PREFIX.0001.heap and so on, also at the HEAP_PROFILE_*_INTERVALs */
    /* If given, an allocation counts only while its thread has this label with this value. */
    const char *label_key, *label_value;
    const char *threads;   /* NPROF_THREADS */
    uint64_t sample_bytes; /* NPROF_HEAP_SAMPLE_BYTES, up to 1 GiB; 1 records everything */
    uint64_t max_size;     /* NPROF_MAX_SIZE */
    uint32_t max_depth;    /* NPROF_MAX_DEPTH */
    uint32_t python;       /* NPROF_PYTHON: enum nprof_switch */
};
#define NPROF_HEAP_OPTIONS_INIT NPROF_INIT(nprof_heap_options)

/* Starts a profile and stores its id; or, if `id` is NULL, starts the main one. EBUSY means that
 * the main one is running, or that too many others are. */
int nprof_heap_start(const struct nprof_heap_options *options, nprof_heap_id *id,
                     struct nprof_error *error);

/* The rest give ESRCH if the profile is not running. */

/* Writes a dump to `path`, or if that is NULL to the profile's own path or next number. The file
 * appears whole, or not at all. */
int nprof_heap_dump(nprof_heap_id id, const char *path, struct nprof_error *error);

/* Stores a dump as a string, which the caller must free(). */
int nprof_heap_get_dump(nprof_heap_id id, char **text, struct nprof_error *error);

/* Writes a last dump if the profile has a path or a prefix, and stops even if that fails. */
int nprof_heap_stop(nprof_heap_id id, struct nprof_error *error);

/* The amounts are estimates, unless sample_bytes is 1. */
struct nprof_heap_statistics {
    size_t size;
    uint64_t sample_bytes;
    uint64_t samples;
    uint64_t in_use_bytes, in_use_objects;
    uint64_t allocated_bytes, allocated_objects;
    uint64_t peak_bytes;
    uint64_t lost_bytes; /* allocated once a table was full: with no stack, or not followed */
    char path[4096];     /* of the newest dump in the profile's own files, or "" */
};
#define NPROF_HEAP_STATISTICS_INIT NPROF_INIT(nprof_heap_statistics)

int nprof_heap_get_statistics(nprof_heap_id id, struct nprof_heap_statistics *statistics,
                              struct nprof_error *error);

#ifdef __cplusplus
}
#endif

#endif
