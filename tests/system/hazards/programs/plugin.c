/* A library to load, built twice with different values of FRAME_SIZE. */

#ifndef FRAME_SIZE
#define FRAME_SIZE 64
#endif

void call_back(void (*function)(double), double milliseconds)
{
    char frame[FRAME_SIZE];
    function(milliseconds);
    __asm__ volatile("" : : "r"(frame));
}
