/* Creates and keeps hold of a time profile's file, so that no write reaches a file of the host's.
 * Signal-safe. The caller holds the descriptor's lock. */
#pragma once

#include "record/file/file_claim.h"
#include "record/pacing.h"

struct output_file {
    struct descriptor descriptor;
    struct descriptor spare; /* holds a place for it, while the file is put off */
    bool is_stream;          /* a pipe or a device, which can be written only once, in order */
    bool is_own;             /* we chose the name, so we may remove the file */
    bool is_unnamed;         /* a memfd, which has not been removed for all that */
    bool has_moved;          /* to the fallback folder, and the user has yet to be told */
    bool is_put_off;    /* output_file_open has left it to output_file_check to make the file */
    bool is_background; /* see record/background.h */
    atomic_uint tasks;  /* that wait to be done to it; see recording.c */
    atomic_bool was_requested; /* of the background, which may since have made the file */
    atomic_bool was_hurried;   /* into making it, as the process was losing its rights */
    struct pacing pacing;
    char path[PATH_MAX]; /* absolute */
};

/* Leaves the file empty, or puts off making it. Returns 0 or an error number. */
int output_file_open(struct output_file *output, const char *path, enum output_claim claim,
                     bool may_be_brief);

enum output_state {
    OUTPUT_INTACT,
    OUTPUT_TRUNCATED, /* by somebody else; it is empty now */
    OUTPUT_REMOVED,   /* there is a new, empty file */
    OUTPUT_GONE,      /* there is no file to write to */
};

/* Call it before each batch of writes. It opens the file again if it has been closed. */
enum output_state output_file_check(struct output_file *output, size_t expected_size);

/* Closes it too, unless it cannot be removed. */
void output_file_remove(struct output_file *output);
void output_file_close(struct output_file *output);
