/* Reads samples' labels as text, removes them, and turns them into frames. */
#pragma once

#include "profile/profile.h"

/* A numeric label's unit: its own, or the one that its key implies. */
const char *label_unit(const struct label *label);

/* The label's value, a size or a time being given in `unit` ("auto" to choose). The caller frees
 * it. */
char *label_value_text(const struct label *label, const char *unit);

/* Remove the labels whose keys match, or do not. Return whether any key matched. */
bool hide_labels(Profile *profile, const GRegex *pattern);
bool show_labels(Profile *profile, const GRegex *pattern);

enum stack_end {
    STACK_ROOT,
    STACK_LEAF,
};

/* Gives each sample one more frame for each of the comma-separated keys, named after the label's
 * value, the first key outermost. Returns whether any sample has one of the labels. */
bool add_label_frames(Profile *profile, const char *keys, enum stack_end end, const char *unit);

/* Sets the text label `key` on every sample. */
void set_label(Profile *profile, const char *key, const char *text);
/* The same on those that lack it. */
void set_missing_label(Profile *profile, const char *key, const char *text);
