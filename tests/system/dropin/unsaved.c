/* unsaved SECONDS: lets a kill take a second of samples. It and a child spin, and are killed. */
#include "../../support/spin.h"

#include <nprof.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int count, char **arguments)
{
    struct nprof_options options = {sizeof options, "profile", .unsaved_ms = 1000};
    if (count != 2 || nprof_start(&options, NULL))
        return 1;
    if (fork()) {
        spin(strtod(arguments[1], NULL));
        wait(NULL);
    } else {
        spin(0.3);
    }
    return raise(SIGKILL);
}
