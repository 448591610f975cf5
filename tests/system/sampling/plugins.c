/* Loads each library that it is given, which is a copy of this file, and works in it. */
#include "../../support/spin.h"

#include <dlfcn.h>

void work(void);

void work(void)
{
    spin(0.008);
}

int main(int count, char **paths)
{
    for (int i = 1; i < count; i++)
        ((void (*)(void))dlsym(dlopen(paths[i], RTLD_NOW), "work"))();
    return 0;
}
