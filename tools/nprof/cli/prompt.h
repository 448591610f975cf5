/* Reads the shell's commands from a terminal, with editing, history and completion. */
#pragma once

#include <glib.h>

/* `commands` complete the first word of a line, and `names` the later ones. Both hold strings, and
 * must last until prompt_close(). The history is kept in $XDG_STATE_HOME/nprof/history. */
void prompt_open(const GPtrArray *commands, const GPtrArray *names);
void prompt_close(void);

/* The next line, which the caller frees: "" after Ctrl-C, NULL after Ctrl-D. */
char *prompt_read(void);
