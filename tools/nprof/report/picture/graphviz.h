/* Runs Graphviz's `dot`, found in PATH, without a shell. */
#pragma once

#include <glib.h>

/* Lays `graph` out in one of dot's output formats. If there is no `dot`, the error is
 * G_SPAWN_ERROR_NOENT in the domain G_SPAWN_ERROR. Any thread may call it. */
GBytes *graphviz_render(const GString *graph, const char *format, GError **error);
