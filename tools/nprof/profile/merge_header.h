/* The part of merging that concerns a whole profile: its sample types, times and notes. */
#pragma once

#include "profile/profile.h"

/* Where one of the sum's sample types is in another profile. */
struct column {
    size_t index;
    int64_t factor; /* from that profile's unit to the sum's */
};

/* Folds the header of `profile` into `sum`, which is new if it has no sample types. Fills a column
 * for each of the sum's types; there must be room for as many as either has. */
bool merge_header(Profile *sum, const Profile *profile, struct column *columns, GError **error);

int64_t multiply_saturating(int64_t value, int64_t positive_factor);
