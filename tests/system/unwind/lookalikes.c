/* Comes to one frame, at one stack pointer, by many ways. Each leaves return addresses behind that
 * the next does not write over, which tempts an unwinder to take an earlier stack for this one. */
#include <alloca.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>

#define WHOLE __attribute__((noipa))
#define NO_TAIL_CALL() __asm__ volatile("")

static uintptr_t bottom;

WHOLE static void leaf(void)
{
}

/* It leaves the frame pointer to its caller. */
WHOLE static void above_leaf(void)
{
    leaf();
    NO_TAIL_CALL();
}

WHOLE static void go_to_bottom(void)
{
    char *gap = alloca((uintptr_t)__builtin_frame_address(0) - bottom);
    __asm__ volatile("" : : "r"(gap));
    above_leaf();
    NO_TAIL_CALL();
}

WHOLE static void descend(unsigned way);

WHOLE static void with_gap(unsigned way)
{
    char *gap = alloca(16 + way % 3 * 256);
    __asm__ volatile("" : : "r"(gap));
    descend(way / 3);
    NO_TAIL_CALL();
}

WHOLE static void left(unsigned way)
{
    descend(way);
    NO_TAIL_CALL();
}

WHOLE static void right(unsigned way)
{
    descend(way);
    NO_TAIL_CALL();
}

WHOLE static void descend(unsigned way)
{
    static void (*const turns[])(unsigned) = {left, right, with_gap};
    if (way)
        turns[way % 3](way / 3);
    else
        go_to_bottom();
    NO_TAIL_CALL();
}

int main(void)
{
    bottom = (uintptr_t)__builtin_frame_address(0) - 8192;
    raise(SIGTRAP);
    for (unsigned turn = 0; turn < 1200; turn++)
        descend(turn * 2654435761U >> 27);
    raise(SIGTRAP);
}
