/* Makes users' text (symbols, paths, thread names, labels) safe to show. */
#pragma once

#include <stdio.h>

/* A copy that is valid UTF-8 on one line: invalid bytes, control characters and the two
 * noncharacters that XML forbids each become U+FFFD. Markup still needs its own escaping. The
 * caller frees it. */
char *printable_text(const char *text);

/* Writes printable_text(text). */
void print_text(FILE *output, const char *text);
