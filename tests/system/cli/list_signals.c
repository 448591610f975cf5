/* Prints "ready", and then the number of each signal that it gets, until SIGRTMAX. */
#include <signal.h>
#include <stdio.h>

int main(void)
{
    sigset_t signals;
    sigfillset(&signals);
    sigdelset(&signals, SIGPROF);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    setlinebuf(stdout);
    puts("ready");
    for (int number; sigwait(&signals, &number) == 0 && number != SIGRTMAX;)
        printf("%d\n", number);
    return 0;
}
