/* Lists and removes the profiles in a folder. Signal-safe: it stays off the host's heap, which
 * would keep the memory and may be made for one thread alone. So it cannot use opendir or qsort. */
#pragma once

#include "base/memory.h"
#include "profiler/live/folder.h"

struct folder_entry {
    struct live_name name;
    int64_t modified;
    uint64_t size;
    uint64_t room; /* its size or what it takes on the disk, whichever is more */
};

struct folder_listing {
    struct buffer entries; /* the caller frees it */
    size_t count;
    bool removes_leftovers; /* the temporary files of writers that were killed */
};

void folder_listing_read(const struct live_folder *folder, struct folder_listing *listing);

/* Returns the entries, with the oldest first. */
struct folder_entry *folder_listing_sort(struct folder_listing *listing);

/* Spares a file that is being written, or is no profile. Returns whether it is gone; another
 * process may have been quicker. */
bool folder_remove_profile(const struct live_folder *folder, const char *id);
