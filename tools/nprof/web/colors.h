/* The colours of flame graphs, as 0xRRGGBB. All are light enough for dark text. */
#pragma once

#include "profile/profile.h"

#define COLOR_FORMAT "#%06x"

enum {
    NEUTRAL_COLOR = 0xdddddd,
    CHANGE_COLOR_COUNT = 9,
};

/* Blue for what is only in the base profile, through grey, to red for what is new. */
extern const uint32_t change_colors[CHANGE_COLOR_COUNT];

/* `change` is (after - before) / (after + before), from -1 to 1. */
uint32_t change_color(double change);

/* `rank` is 0 for the heaviest native module, 1 for the next, and so on. */
uint32_t module_color(enum function_kind kind, size_t rank);

/* A tint of the module's colour, so that neighbouring boxes stand apart. */
uint32_t function_color(uint32_t base, const char *name);
