/* Acts on what the library reports through a control file: starts, ends and finished profiles. */
#pragma once

#include "record/attach/attachment.h"

/* Takes all that have come. It may add members, and removes none. */
void read_reports(Attachment *attachment, struct control *control);
