/* A stream that gathers a report in memory, so that no file is touched until all of it exists. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct memory_file {
    FILE *stream;
    char *bytes; /* these two are set by memory_file_finish */
    size_t size;
} MemoryFile;

/* Returns the stream. `file` must not move afterwards. */
FILE *memory_file_init(MemoryFile *file);
void memory_file_deinit(MemoryFile *file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MemoryFile, memory_file_deinit)

/* Closes the stream. Fails if some of what was written did not fit. */
bool memory_file_finish(MemoryFile *file, GError **error);
