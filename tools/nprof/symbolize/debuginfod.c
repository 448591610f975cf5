#include "symbolize/debuginfod.h"

#include "profile/build_id.h"
#include "profile/diagnostics.h"

#include <dlfcn.h>
#include <unistd.h>

/* Loaded only when it is wanted: it brings some thirty libraries, which take longer to load than a
 * whole report takes. */
#define LIBRARY_NAME "libdebuginfod.so.1"

struct client_library {
    void *(*begin)(void);
    int (*find[2])(void *client, const char *build_id, int zero_for_text, char **path);
    void (*end)(void *client);
};

static void *load_library(void *unused G_GNUC_UNUSED)
{
    static struct client_library library;
    void *handle = dlopen(LIBRARY_NAME, RTLD_NOW | RTLD_LOCAL);
    if (!handle) {
        warn_user("DEBUGINFOD_URLS is set, but " LIBRARY_NAME
                  " is missing; install libdebuginfod1");
        return NULL;
    }
    library.begin = dlsym(handle, "debuginfod_begin");
    library.find[DEBUGINFOD_DEBUG_FILE] = dlsym(handle, "debuginfod_find_debuginfo");
    library.find[DEBUGINFOD_EXECUTABLE] = dlsym(handle, "debuginfod_find_executable");
    library.end = dlsym(handle, "debuginfod_end");
    return &library;
}

ElfFile *debuginfod_fetch(const char *build_id, enum debuginfod_kind kind)
{
    static GOnce loading = G_ONCE_INIT;
    const char *urls = g_getenv("DEBUGINFOD_URLS");
    if (!urls || !*urls || !is_build_id(build_id))
        return NULL;
    const struct client_library *library = g_once(&loading, load_library, NULL);
    void *client = library ? library->begin() : NULL;
    if (!client)
        return NULL;

    g_autofree char *path = NULL;
    int descriptor = library->find[kind](client, build_id, 0, &path);
    library->end(client);
    if (descriptor < 0)
        return NULL;
    close(descriptor);
    return elf_file_open_with_id(path, build_id);
}
