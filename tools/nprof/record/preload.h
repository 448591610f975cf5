/* Gets libnprof into another program. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The library that belongs to this nprof, by a path that LD_PRELOAD can hold. */
char *preload_library(GError **error);

/* The value for LD_PRELOAD: that library, then what was there before. */
char *preload_setting(GError **error);

/* Why the loader will not preload into a program. */
struct preload_obstacle {
    const char *reason; /* to follow its name ("is statically linked"); NULL if none is known */
    bool would_fail;    /* with the library in LD_PRELOAD, it would print an error or not start */
};

struct preload_obstacle preload_obstacle_of(const char *program);
