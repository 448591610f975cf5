/* A live table of functions. Where stdout is no terminal, it prints one table after another. */
#pragma once

#include "record/attach/attachment.h"

/* Either `attachment`, which it stops, or `url` is NULL. `seconds` may be 0, for no limit. */
bool show_top(Attachment *attachment, const char *url, double seconds, bool own_code,
              GError **error);
