/* A folder of profiles, which many processes may share with each other and with other files.
 * Functions that return an int give 0 or an error number. */
#pragma once

#include "format/folder_name.h"

#include <limits.h>
#include <stddef.h>
#include <sys/types.h>

struct live_folder {
    char path[PATH_MAX - LIVE_NAME_SIZE]; /* absolute */
    bool is_private;                      /* others can create its name, so it must be ours alone */
    uint64_t max_size;
};

/* Whether it is safe from other users, if it has to be. Signal-safe. */
bool live_folder_is_trusted(const struct live_folder *folder);

/* Creates it and its parents, if they are missing. Signal-safe. */
int live_folder_make(const struct live_folder *folder);

/* Leaves a link to where `user` will write if it may not write here. Signal-safe. */
void live_folder_link_fallback(const struct live_folder *folder, uid_t user);

/* Signal-safe. */
void live_folder_join(const struct live_folder *folder, const char *id, char path[PATH_MAX]);

/* Whether `id`, which may be any text, names a profile in the folder. */
bool live_folder_find(const struct live_folder *folder, const char *id, char path[PATH_MAX]);

/* The newest profiles as JSON, from malloc; or NULL. */
char *live_folder_describe(const struct live_folder *folder);
