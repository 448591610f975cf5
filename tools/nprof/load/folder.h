/* Lists the profiles in a folder. */
#pragma once

#include "read/origin.h"

#include <glib.h>

struct folder_query {
    const char *sample_type; /* a heap profile's, or else CPU time is meant */
    int64_t since, until;    /* Unix nanoseconds */
    bool takes_live_files;   /* for folder_list_profiles: continuous profiling's files too */
};

bool is_heap_sample_type(const char *sample_type);

/* ORIGIN_NONE if it could be either's. */
enum origin_kind kind_of_sample_type(const char *sample_type);

/* Adds the folder's profiles to `paths`, in order of name. Time profiles and heap dumps do not add
 * up, so a folder with both gives one kind. Fails if there is no file. */
bool folder_list_profiles(const char *folder, const struct folder_query *query, GPtrArray *paths,
                          GError **error);
