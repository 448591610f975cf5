/* urgent handle|block: handles SIGURG and SIGWINCH, and does that with SIGCHLD. After a line of
 * input, it prints how many of them it has handled or has pending. */
#include <signal.h>
#include <stdio.h>
#include <string.h>

static volatile sig_atomic_t handled;

static void count_signal(int number)
{
    (void)number;
    handled++;
}

int main(int count, char **arguments)
{
    (void)count;
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    signal(SIGURG, count_signal);
    signal(SIGWINCH, count_signal);
    if (strcmp(arguments[1], "block") == 0)
        sigprocmask(SIG_BLOCK, &signals, NULL);
    else
        signal(SIGCHLD, count_signal);
    puts("ready");
    fflush(stdout);
    getchar();
    sigpending(&signals);
    printf("%d\n", handled + sigismember(&signals, SIGCHLD));
}
