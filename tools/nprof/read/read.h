/* Turns files into the model. Formats are told apart by content, gzipped or not. */
#pragma once

#include "profile/profile.h"

/* Reads the files ("-" is stdin) and merges them into one profile. */
Profile *read_profiles(const char *const *paths, size_t count, GError **error);

/* Reads one profile from memory. `name` is for messages. */
Profile *read_profile_bytes(GBytes *bytes, const char *name, GError **error);
