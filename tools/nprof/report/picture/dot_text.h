/* Writes users' text into a DOT file so that Graphviz shows it as it is. */
#pragma once

#include <glib.h>

/* Appends a quoted string of any length, for a tooltip. `text` is printable but for newlines. */
void dot_append_tooltip(GString *dot, const char *text);

/* Appends text for use inside an HTML-like label. `text` is printable. */
void dot_append_label_text(GString *dot, const char *text);
