/* Reads the comments of a heap dump that give its memory over time
 * (doc/reference/heap-dump-format.md). */
#pragma once

#include "profile/lookup.h"
#include "read/text/text.h"

/* All zeros at first. */
struct history_reader {
    struct lookup samples; /* their indices plus 1, by site */
    GArray *lines;         /* struct text: those that list changes or resident memory */
};

/* The text must last. */
void history_reader_see_comment(struct history_reader *reader, struct text line);

/* The profile's sample with this index is the one that followed "# site". */
void history_reader_add_site(struct history_reader *reader, int64_t site, size_t sample);

/* Gives the profile its timeline, if the dump has one. The profile has all else. */
void history_reader_finish(struct history_reader *reader, Profile *profile);
void history_reader_deinit(struct history_reader *reader);
