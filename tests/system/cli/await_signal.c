/* Prints "ready", and exits with the number of the first signal that it catches. A shell's trap
 * would not do: bash puts off one that comes just before it starts to wait. */
#include <signal.h>
#include <unistd.h>

int main(void)
{
    for (int number = 1; number <= SIGTERM; number++)
        signal(number, _exit);
    char byte;
    return write(STDOUT_FILENO, "ready\n", 6) == 6 && read(STDIN_FILENO, &byte, 1) == 0 ? 0 : 99;
}
