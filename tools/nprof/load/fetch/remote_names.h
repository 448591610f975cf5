/* Asks a server of gperftools' kind, whose profiles hold bare addresses, for their names. */
#pragma once

#include "load/fetch/download.h"
#include "profile/profile.h"

/* `profile` was read from `bytes`, and `request` is for the server's /symbol route. Returns `bytes`
 * behind a list of names, as Perl pprof writes for --raw; or NULL if the profile needs no names, or
 * the server gives none. */
GBytes *add_remote_names(GBytes *bytes, const Profile *profile, struct download request);
