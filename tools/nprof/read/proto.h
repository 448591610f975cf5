/* pprof's profile.proto, with our additions (profile/profile.proto). */
#pragma once

#include "read/source.h"

bool proto_recognize(struct source *source);
bool proto_read(struct source *source, Profile *profile, GError **error);
