/* Chooses among a profile's samples and sample types, and adds them up. */
#pragma once

#include "profile/profile.h"

/* Keeps, in order, the samples for which `chosen[sample]` equals `wanted`. */
void keep_samples(Profile *profile, const bool *chosen, bool wanted);
void remove_samples_without_frames(Profile *profile);

/* Finds a sample type by its name or its number, or the default one for "". */
bool find_sample_index(const Profile *profile, const char *name, size_t *index, GError **error);

/* What 100% stands for: the sum of the samples' magnitudes, or under -diff_base that of the base's
 * samples. `mean` divides it by the same samples' first values. */
int64_t profile_total(const Profile *profile, size_t sample_index, bool mean);

/* Values come from files, so their sums may overflow. They then wrap, as in Go pprof. */
static inline int64_t add_values(int64_t left, int64_t right)
{
    return (int64_t)((uint64_t)left + (uint64_t)right);
}

static inline uint64_t value_magnitude(int64_t value)
{
    return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

/* A divisor of 0 gives the sum back. */
static inline int64_t mean_value(int64_t sum, int64_t divisor)
{
    /* Dividing the least int64_t by -1 would trap. */
    if (divisor == -1)
        return (int64_t)(0 - (uint64_t)sum);
    return divisor ? sum / divisor : sum;
}
