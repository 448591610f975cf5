/* The part of merging that concerns a whole profile: its sample types, times and notes. */
#pragma once

#include "profile/profile.h"

/* Folds the header of `profile` into `sum`, which is new if it has no sample types. Sets
 * columns[N] to the place in `profile` of the sum's sample type N; it needs room for as many as
 * either has. */
bool merge_header(Profile *sum, const Profile *profile, size_t *columns, GError **error);
