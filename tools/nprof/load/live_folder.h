/* Chooses among the files of an always-on folder, by process and by time. */
#pragma once

#include "load/folder.h"

/* Adds the files whose sum answers the query to `paths`, and to `earlier` the heap dumps that must
 * be taken from that sum. Those are continuous profiling's; where it has left none, adds other
 * profiles to `names`, as a glob would. The arrays own their texts. Fails if there is no file. */
bool folder_select(const char *folder, const struct folder_query *query, GPtrArray *paths,
                   GPtrArray *names, GPtrArray *earlier, GError **error);
