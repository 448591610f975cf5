/* Notices source files that are no longer what was profiled. doc/reference/symbols.md has the
 * rules. */
#pragma once

#include "report/report.h"

struct source_change {
    bool hides_text; /* false if the file is newer, but its lines are where they were */
    char *message;
};

typedef struct source_changes SourceChanges;

/* Checks the files of the functions for which is_wanted[index] is set, or of all if that is NULL.
 * The profile must still have its addresses. Where its samples come from several versions of one
 * file, their line numbers cannot be put side by side, and this sets them to 0. */
SourceChanges *source_changes_find(const struct report_request *request, const bool *is_wanted);
void source_changes_free(SourceChanges *changes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SourceChanges, source_changes_free)

/* NULL if nothing speaks against the file that the profile calls `name`. */
const struct source_change *source_change_of(const SourceChanges *changes, const char *name);
