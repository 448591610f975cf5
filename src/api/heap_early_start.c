/* Lets HEAPPROFILE see what other libraries allocate in their constructors.
 *
 * The loader runs a preloaded library's constructor after those of the program's libraries. But
 * before its constructors, every library calls __gmon_start__ if there is one, as there otherwise
 * is only in a program built for gprof. And dlopen runs a library's constructor if it has yet to
 * run. */
#include "api/settings.h"
#include "base/next.h"

#include <dlfcn.h>
#include <errno.h>

void __gmon_start__(void);

EXPORT void __gmon_start__(void)
{
    /* The loader runs one constructor at a time. */
    static bool was_called;
    if (was_called)
        return;
    was_called = true;
    int saved_errno = errno;
    Dl_info self;
    if (settings_find("HEAPPROFILE") && dladdr(&was_called, &self))
        dlopen(self.dli_fname, RTLD_NOW | RTLD_NOLOAD);
    errno = saved_errno;
}
