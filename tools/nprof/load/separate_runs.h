/* Groups the names on one side of a comparison by run. Every other command merges them. */
#pragma once

#include <glib.h>

/* Returns an array of sources for each run, to give to load_profile. A name is a run's path or heap
 * prefix, any of its files, a folder of runs, the -o of nprof record -repeat, a URL, or the binary
 * of all. `sample_type` chooses between a folder's time profiles and heap dumps. */
GPtrArray *separate_runs(const GPtrArray *names, const char *sample_type, GError **error);

/* Where nprof record -repeat writes a run, counted from 1. The caller frees it. */
char *repeat_path(const char *output, unsigned number);

/* Removes the profiles of an earlier series, which would be taken for runs of the new one. */
void remove_repeats_from(const char *output, unsigned number);
