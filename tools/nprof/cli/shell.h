/* Go pprof's interactive shell. */
#pragma once

#include "cli/options.h"

/* Prompts for commands until the user leaves. Returns false if it could not start. */
bool run_shell(Profile *profile, const struct options *options, GError **error);

/* Runs the commands on stdin, going on after one that fails, and returns whether all succeeded. */
bool run_script(const Profile *profile, const struct options *options, bool *was_empty);
