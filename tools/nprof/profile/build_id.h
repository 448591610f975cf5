/* Build ids as profiles hold them: in lower-case hexadecimal. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

char *build_id_text(const void *bytes, size_t size);

/* Whether `text`, which may come from a profile, can go into a path or a URL as a build id. */
bool is_build_id(const char *text);
