#include "transform/interpreter.h"

#include <string.h>

/* The function that is really there, not one that was inlined into it; or NULL. */
static const struct function *function_of(const struct location *location)
{
    return location->line_count ? location->lines[location->line_count - 1].function : NULL;
}

static bool is_named(const struct location *location, const char *prefix)
{
    return function_of(location) && g_str_has_prefix(function_of(location)->name, prefix);
}

static bool has_python_frames(const struct sample *sample)
{
    for (size_t depth = 0; depth < sample->depth; depth++) {
        const struct function *function = function_of(sample->frames[depth]);
        if (function && function->kind == FUNCTION_PYTHON)
            return true;
    }
    return false;
}

enum role {
    ROLE_NONE,
    ROLE_INTERPRETER,
    ROLE_EMBEDS_INTERPRETER, /* a program with code of its own, and Python linked in statically */
};

/* By mapping. NULL if no file has the interpreter. */
static enum role *find_roles(const Profile *profile)
{
    enum role *roles = NULL;
    for (size_t index = 0; index < profile->locations->len; index++) {
        const struct location *location = profile->locations->pdata[index];
        if (!location->mapping || !is_named(location, "_PyEval_EvalFrameDefault"))
            continue;
        roles = roles ? roles : g_new0(enum role, profile->mappings->len);
        g_autofree char *name = g_path_get_basename(location->mapping->path);
        roles[location->mapping->index] =
            strstr(name, "python") ? ROLE_INTERPRETER : ROLE_EMBEDS_INTERPRETER;
    }
    return roles;
}

static bool is_interpreters(const struct location *location, const enum role *roles)
{
    enum role role = location->mapping ? roles[location->mapping->index] : ROLE_NONE;
    return role == ROLE_INTERPRETER || (role == ROLE_EMBEDS_INTERPRETER &&
                                        (is_named(location, "Py") || is_named(location, "_Py")));
}

void hide_interpreter_frames(Profile *profile)
{
    g_autofree enum role *roles = find_roles(profile);
    for (size_t index = 0; roles && index < profile->samples->len; index++) {
        struct sample *sample = profile_sample(profile, index);
        if (!has_python_frames(sample))
            continue;
        size_t kept = 0;
        for (size_t depth = 0; depth < sample->depth; depth++)
            if (!is_interpreters(sample->frames[depth], roles))
                sample->frames[kept++] = sample->frames[depth];
        sample->depth = kept;
    }
}
