/* Changes a profile file so that it is valid at every moment, whichever write is the last:
 *
 *     records | padding note | trailer | list of modules
 *
 * New records are written into the padding, where no reader looks, and appear when its head is
 * overwritten. To make more padding, a new trailer and list go at the end of the file, and then one
 * word lengthens the note over the old ones. A new module is one more line at the end. So a full
 * disk leaves the file as it was.
 *
 * Signal-safe. Call it with signals blocked. Functions return 0 or an error number. */
#pragma once

#include "base/memory.h"

struct file_layout {
    size_t records_end, trailer_start, size; /* in bytes; all 0 for an empty file */
    size_t objects_listed;
    const char *counted_path; /* if growth needs room in its folder; see record/background.h */
    struct buffer scratch;
};

/* The most that one call may add; a padding note cannot be much longer. */
enum {
    LAYOUT_MAX_APPEND = 256 * 1024,
    LAYOUT_PADDING_HEAD = 3 * sizeof(uint64_t)
};

/* Adds whole records, and lists `object_count` objects. `records` must have room for
 * LAYOUT_PADDING_HEAD more bytes. */
int file_layout_append(struct file_layout *layout, int file, uint64_t *records, size_t size,
                       size_t object_count);

/* Removes the padding, after which nothing can be appended. */
void file_layout_finish(struct file_layout *layout, int file);

/* For a slow disk or a tiny profile: makes the file the finished profile with one write. If that
 * fails, the file is left empty. */
int file_layout_rewrite(struct file_layout *layout, int file, const uint64_t *records, size_t size,
                        size_t object_count);

/* For a pipe or a device: writes a whole profile in order. */
int file_layout_stream(struct file_layout *layout, int file, const uint64_t *records, size_t size,
                       size_t object_count);
