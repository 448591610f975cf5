/* leaks_now_and_then REQUESTS DEPTH: each request has a label and, as far as the depth allows, a
 * stack of its own. It allocates 1,000 bytes, and every 50th keeps them. */
#include <nprof.h>
#include <stdio.h>
#include <stdlib.h>

#define FUNCTION __attribute__((noinline)) void *

FUNCTION take(void)
{
    return malloc(1000);
}

FUNCTION descend(int path, int depth);

FUNCTION detour(int path, int depth)
{
    return descend(path, depth);
}

FUNCTION descend(int path, int depth)
{
    return !depth ? take() : (path % 2 ? detour : descend)(path / 2, depth - 1);
}

int main(int count, char **arguments)
{
    for (int request = 1; count == 3 && request <= strtol(arguments[1], NULL, 10); request++) {
        char id[16];
        snprintf(id, sizeof id, "r%d", request);
        nprof_label_set("request", id);
        void *block = descend(request, (int)strtol(arguments[2], NULL, 10));
        if (request % 50)
            free(block);
    }
}
