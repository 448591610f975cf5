#include "profiler/live/folder_limit.h"

#include "base/file.h"
#include "profiler/live/folder_listing.h"
#include "profiler/live/folder_usage.h"

#include <errno.h>
#include <sys/file.h>

/* The folder is listed when a part in HIGH_MARGIN of its size is left, and then trimmed until a
 * part in LOW_MARGIN is. So listings grow rarer as fast as they grow longer. */
enum {
    HIGH_MARGIN = 16,
    LOW_MARGIN = 8
};

/* For each file at the last listing, how long the count is trusted although others may add files,
 * and how long a full folder is left alone. */
#define TRUST_PER_FILE (200 * MILLISECOND)
#define REST_PER_FILE MILLISECOND
/* Whoever asked for a capture may not have fetched it yet. */
#define CAPTURE_GRACE (10 * SECOND)
#define LONGEST_WAIT_FOR_LISTING (2 * SECOND)

/* Removes the oldest profiles until the rest take `goal`. */
static struct folder_usage trim(const struct live_folder *folder, int64_t spare_from, uint64_t goal)
{
    struct folder_listing listing = {.removes_leftovers = true};
    folder_listing_read(folder, &listing);
    const struct folder_entry *entries = listing.entries.data;
    uint64_t total = 0;
    for (size_t i = 0; i < listing.count; i++)
        total += entries[i].room;
    if (total > goal)
        folder_listing_sort(&listing);
    for (size_t i = 0; i < listing.count && total > goal; i++) {
        const struct live_name *name = &entries[i].name;
        char id[LIVE_NAME_SIZE];
        live_name_write(name, id);
        if (!(name->is_capture && name->start_time >= spare_from) &&
            folder_remove_profile(folder, id))
            total -= entries[i].room;
    }
    buffer_deinit(&listing.entries);
    return (struct folder_usage){total, time_now(CLOCK_REALTIME), listing.count, total > goal};
}

/* Trims, and puts the count right, with `size` more bytes in it. Returns whether those fit. */
static bool recount(const struct live_folder *folder, int usage, uint64_t size, int64_t spare_from,
                    uint64_t margin)
{
    uint64_t before = folder_usage_add(usage, 0, NULL).bytes, goal = folder->max_size - margin;
    struct folder_usage found = trim(folder, spare_from, goal > size ? goal - size : 0);
    folder_usage_add(usage, (int64_t)(found.bytes + size - before), &found);
    return found.bytes + size <= folder->max_size;
}

void live_folder_trim(const struct live_folder *folder, int64_t spare_from)
{
    /* Captures alone need no count. */
    int usage = folder_usage_open(folder->path, 0);
    recount(folder, usage, 0, spare_from, 0);
    file_close(usage);
}

static bool was_listed_within(const struct folder_usage *usage, int64_t time_per_file)
{
    int64_t age = time_now(CLOCK_REALTIME) - usage->listed_at;
    return age >= 0 && (uint64_t)(age / time_per_file) <= usage->files;
}

static bool needs_listing(const struct live_folder *folder, const struct folder_usage *usage)
{
    if (usage->was_full)
        return !was_listed_within(usage, REST_PER_FILE);
    return usage->bytes > folder->max_size - folder->max_size / HIGH_MARGIN ||
           !was_listed_within(usage, TRUST_PER_FILE);
}

/* `size` is in the count already. One process lists at a time, and the others wait for it only if
 * they have no room. */
static bool find_room(const struct live_folder *folder, int usage, uint64_t size,
                      struct folder_usage count)
{
    bool fits = count.bytes <= folder->max_size;
    if (!needs_listing(folder, &count))
        return fits;
    int directory = file_open(folder->path, O_RDONLY | O_DIRECTORY);
    if (file_lock_within(directory, fits ? 0 : LONGEST_WAIT_FOR_LISTING)) {
        count = folder_usage_add(usage, 0, NULL);
        fits = needs_listing(folder, &count)
                   ? recount(folder, usage, size, time_now(CLOCK_REALTIME) - CAPTURE_GRACE,
                             folder->max_size / LOW_MARGIN)
                   : count.bytes <= folder->max_size;
        system_call(SYS_flock, directory, LOCK_UN);
    }
    file_close(directory);
    return fits;
}

void live_folder_trim_if_due(const struct live_folder *folder)
{
    int usage = folder_usage_open(folder->path, O_CREAT);
    if (usage < 0)
        return;
    find_room(folder, usage, 0, folder_usage_add(usage, 0, NULL));
    file_close(usage);
}

int live_folder_reserve(const struct live_folder *folder, uint64_t size)
{
    int error = live_folder_make(folder);
    if (error || !size)
        return error;
    int usage = folder_usage_open(folder->path, O_CREAT);
    if (usage < 0)
        return -usage;
    size = round_up(size, SMALL_PAGE);
    bool fits = find_room(folder, usage, size, folder_usage_add(usage, size, NULL));
    if (!fits)
        folder_usage_add(usage, -(int64_t)size, NULL);
    file_close(usage);
    return fits ? 0 : EDQUOT;
}
