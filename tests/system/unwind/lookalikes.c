/* Comes to one frame, at one stack pointer, by many ways. Each leaves return addresses behind that
 * the next does not write over, which tempts an unwinder to take an earlier stack for this one. */
#include "../../support/spin.h"

#include <alloca.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>

static uintptr_t bottom;

FRAME static void leaf(void)
{
}

/* It leaves the frame pointer to its caller. */
FRAME static void above_leaf(void)
{
    leaf();
}

FRAME static void go_to_bottom(void)
{
    char *gap = alloca((uintptr_t)__builtin_frame_address(0) - bottom);
    __asm__ volatile("" : : "r"(gap));
    above_leaf();
}

FRAME static void descend(unsigned way);

FRAME static void with_gap(unsigned way)
{
    char *gap = alloca(16 + way % 3 * 256);
    __asm__ volatile("" : : "r"(gap));
    descend(way / 3);
}

FRAME static void left(unsigned way)
{
    descend(way);
}

FRAME static void right(unsigned way)
{
    descend(way);
}

FRAME static void descend(unsigned way)
{
    static void (*const turns[])(unsigned) = {left, right, with_gap};
    if (way)
        turns[way % 3](way / 3);
    else
        go_to_bottom();
}

int main(void)
{
    bottom = (uintptr_t)__builtin_frame_address(0) - 8192;
    raise(SIGTRAP);
    for (unsigned turn = 0; turn < 1200; turn++)
        descend(turn * 2654435761U >> 27);
    raise(SIGTRAP);
}
