/* Recognizes formats that nprof does not read, so that the error can say what to do with them. */
#pragma once

#include "read/source.h"

/* What the source is and what to do with it, to follow "it is"; or NULL. */
const char *describe_foreign(const struct source *source);
