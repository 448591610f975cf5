/* Has a libpython pose as 3.15, and ends the process if nprof asks it for a thread's state. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

const char *Py_GetVersion(void);
void *PyGILState_GetThisThreadState(void);

const char *Py_GetVersion(void)
{
    return "3.15.0 (main, Oct  1 2026, 00:00:00) [GCC 14.2.0]";
}

void *PyGILState_GetThisThreadState(void)
{
    Dl_info caller;
    if (dladdr(__builtin_return_address(0), &caller) && strstr(caller.dli_fname, "libnprof"))
        abort();
    void *(*real)(void) = dlsym(RTLD_NEXT, "PyGILState_GetThisThreadState");
    return real();
}
