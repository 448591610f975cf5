/* Turns the sources on the command line into the one profile that reports start from: read, merged,
 * symbolized, less its base and less the frames that it asks to drop. */
#pragma once

#include "cli/options.h"

Profile *load_profile(const struct options *options, bool needs_lines, GError **error);
