/* The last step of a recording: turns the files that the library wrote into the output. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The path that the library is to be given for this output. The caller frees it. */
char *raw_path_for(const char *output);

/* Writes a profile that came by another way to where the library would have put it. */
bool write_raw_file(const char *path, GBytes *contents, GError **error);

struct finishing {
    uint64_t run_id;
    const char *sysroot; /* where the processes' files are, or NULL */
    bool is_over;        /* no file is still being written, even if its process lives */
};

/* Merges and names the time profiles of a run, or makes the report that the suffix of `output`
 * asks for, and tells the user. What running processes are writing stays beside the output, and so
 * does everything if it fails. */
bool finish_recording(const char *output, struct finishing run, GError **error);

/* For a command that turns out not to have started behind its wrapper: if the run has next to no
 * samples, removes its time profiles and puts back the `earlier` contents of `path`, if it wrote
 * over those. */
bool undo_recording(const char *path, uint64_t run_id, GBytes *earlier);
