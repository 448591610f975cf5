/* Reads the dumps of our own library: gperftools' text, with notes in its comments
 * (doc/reference/heap-dump-format.md).
 */
#pragma once

#include "read/text/text.h"

/* Whether the next line says that the library wrote the dump. */
bool heap_notes_recognize(struct line_reader lines);

/* Reads all that follows the header line. */
bool heap_notes_read(struct line_reader *lines, Profile *profile, GError **error);
