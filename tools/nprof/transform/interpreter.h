/* Hides the machinery of CPython from mixed stacks. */
#pragma once

#include "profile/profile.h"

/* Drops the interpreter's native frames from each sample that has Python frames, so that their
 * cost goes to the Python line that they ran. */
void hide_interpreter_frames(Profile *profile);
