/* Makes a profile into one that Grafana Alloy, Pyroscope and Parca take at their default settings,
 * and read rightly. doc/guides/pyroscope-and-parca.md has what they ask. */
#pragma once

#include "profile/profile.h"

/* Returns a new profile with the same totals; `profile` is of no further use. `is_cumulative` is
 * for a heap profile that counts from the start of its process. */
Profile *adapt_for_scrapers(Profile *profile, bool is_cumulative, GError **error);
