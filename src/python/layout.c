#include "python/layout.h"

#include <stddef.h>

/* clang-format off */
static const struct python_layout layouts[NEWEST_PYTHON - OLDEST_PYTHON + 1] = {
    /*    interpreter  thread        cframe  frame                  code                     string  dict */
    { 9,     0,    8,  24, 176, 240,  0,  0,  24, 32, 104,  0, 360,  112, 104, 40, 120, 176,  48, 72,    0, 0},
    {10,     0,    8,  24, 176, 240,  0,  0,  24, 32,  96,  0, 352,  112, 104, 40, 120, 176,  48, 72,    0, 0},
    {11,     0,   16,  56, 152, 224,  8, 16,  48, 32,  56, 68,  72,  128, 112, 72, 136, 184,  48, 72,  872, 0},
    {12,     0,   72,  56, 136, 208,  0,  8,   8,  0,  56, 70,  72,  128, 112, 68, 136, 192,  40, 56,  880, 0},
    {13,  7264, 7344,  72, 152, 208,  0,  0,   8,  0,  56, 70,  72,  128, 112, 68, 136, 200,  40, 56,  880, 8},
    {14,  7272, 7344,  72, 152, 208,  0,  0,   8,  0,  56, 74,  80,  128, 112, 68, 136, 208,  40, 56,  880, 8},
};
/* clang-format on */

const struct python_layout *python_layout_of(uint64_t minor)
{
    return minor >= OLDEST_PYTHON && minor <= NEWEST_PYTHON ? &layouts[minor - OLDEST_PYTHON]
                                                            : NULL;
}
