/* Predicates on stacks that have both Python and native frames. */
#pragma once

#include "profile/profile.h"

/* The function that is really there, not one that was inlined into it; or NULL. */
static inline const struct function *outermost_function(const struct location *location)
{
    return location->line_count ? location->lines[location->line_count - 1].function : NULL;
}

static inline bool has_python_frames(const struct sample *sample)
{
    for (size_t depth = 0; depth < sample->depth; depth++) {
        const struct function *function = outermost_function(sample->frames[depth]);
        if (function && function->kind == FUNCTION_PYTHON)
            return true;
    }
    return false;
}

static inline bool profile_has_python(const Profile *profile)
{
    for (size_t index = 0; index < profile->functions->len; index++)
        if (((struct function *)profile->functions->pdata[index])->kind == FUNCTION_PYTHON)
            return true;
    return false;
}
