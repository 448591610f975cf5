/* A time profile in the library's format, taken apart so that records can be added to it. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Its parts lie in `bytes`. */
typedef struct raw_file {
    char *bytes;
    size_t size;
    size_t records_end; /* where the padding or the trailer begins */
    size_t trailer_start;
    bool has_samples;
} RawFile;

/* `file` must be all zeros. Fails if it is cut short. */
bool raw_file_init(RawFile *file, const char *path, GError **error);
void raw_file_deinit(RawFile *file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RawFile, raw_file_deinit)

/* Adds a record to a file of the library's that nobody is writing. Fails for a symbolic link. */
bool append_record(const char *path, const uint64_t *words, size_t count, GError **error);
