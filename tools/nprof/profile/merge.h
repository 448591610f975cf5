/* Adds profiles up. Samples with the same stack and labels become one, and a module is one mapping
 * wherever each process loaded it, so memory follows distinct stacks, not the number of profiles.
 */
#pragma once

#include "profile/profile.h"

typedef struct merger Merger;

Merger *merger_new(void);
void merger_free(Merger *merger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Merger, merger_free)

/* Keeps nothing of `profile`. The sum has the sample types that all its profiles share; it fails,
 * and is left as it was, if they measure different things. */
bool merger_add(Merger *merger, const Profile *profile, GError **error);

/* Hands over the sum, without the samples whose values are all 0. Only merger_free may follow. */
Profile *merger_finish(Merger *merger);
