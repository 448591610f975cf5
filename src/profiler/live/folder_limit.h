/* Keeps a folder of profiles within its size, however many processes write into it. */
#pragma once

#include "profiler/live/folder.h"

/* Removes the oldest profiles until the rest fit in its size. It spares those that are being
 * written, and captures that began at or after `spare_from`, in Unix nanoseconds. What killed
 * writers left half done goes too. It does not call malloc. */
void live_folder_trim(const struct live_folder *folder, int64_t spare_from);

/* Trims it only if the running count says that it is due. Signal-safe. */
void live_folder_trim_if_due(const struct live_folder *folder);

/* Makes the folder, and room in it for `size` bytes that are about to be written; EDQUOT if there
 * is none. Its mean cost does not grow with the folder. Signal-safe. */
int live_folder_reserve(const struct live_folder *folder, uint64_t size);
