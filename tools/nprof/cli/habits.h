/* Accepts the commands and flags of perf and other profilers, or says what nprof's are. */
#pragma once

#include "cli/options.h"

/* Turns the program's arguments after its name, such as `help record` or `report -i FILE`, into
 * nprof's own, in place. */
void translate_habits(char **words);

/* Where no profile was given, takes the one that nprof record left in this folder, if any. */
void assume_default_profile(struct options *options);

/* Where those arguments failed, adds to the error what may have been meant. */
void add_advice(char **words, GError **error);
