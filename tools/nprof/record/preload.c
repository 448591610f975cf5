#include "record/preload.h"

#include "process/executable.h"
#include "profile/diagnostics.h"
#include "record/directories.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

static const char LIBRARY_NAME[] = "libnprof.so.0";

/* The loader splits LD_PRELOAD at spaces and colons and expands $, with no way to quote them. */
static const char LOADER_SYNTAX[] = " :$";

/* From the folder of the executable. Relative ones come first, so that a copy of the whole prefix
 * uses its own library. */
static const char *const library_folders[] = {
    ".libs", /* the build tree */
    LIBDIR_FROM_BINDIR,
    "../lib",
    LIBDIR,
};

static char *find_library_folder(GError **error)
{
    g_autofree char *executable = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *home = executable ? g_path_get_dirname(executable) : g_strdup(LIBDIR);
    for (size_t index = 0; index < G_N_ELEMENTS(library_folders); index++) {
        g_autofree char *folder = g_canonicalize_filename(library_folders[index], home);
        g_autofree char *library = g_build_filename(folder, LIBRARY_NAME, NULL);
        if (access(library, R_OK) == 0)
            return g_steal_pointer(&folder);
    }
    g_autofree char *expected = g_canonicalize_filename(LIBDIR_FROM_BINDIR, home);
    fail(error, "cannot find %s in %s; install the library beside nprof", LIBRARY_NAME, expected);
    return NULL;
}

static char *link_in(const char *parent, const char *folder)
{
    g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA256, folder, -1);
    g_autofree char *link = g_build_filename(parent, name, NULL);
    if (strpbrk(link, LOADER_SYNTAX) || g_mkdir_with_parents(parent, 0700) != 0 ||
        (symlink(folder, link) != 0 && errno != EEXIST))
        return NULL;
    return g_steal_pointer(&link);
}

/* A name for `folder` that the loader can take. It is never removed, since a daemon may outlive us
 * and start more programs. */
static char *plain_name(const char *folder, GError **error)
{
    if (!strpbrk(folder, LOADER_SYNTAX))
        return g_strdup(folder);
    g_autofree char *cache = g_build_filename(g_get_user_cache_dir(), "nprof", "preload", NULL);
    char *link = link_in(cache, folder);
    char temporary[] = P_tmpdir "/nprof-XXXXXX";
    if (!link && g_mkdtemp(temporary))
        link = link_in(temporary, folder);
    if (!link)
        fail(error, "LD_PRELOAD cannot name %s, and a link to it cannot be made in %s", folder,
             P_tmpdir);
    return link;
}

char *preload_library(GError **error)
{
    g_autofree char *folder = find_library_folder(error);
    g_autofree char *name = folder ? plain_name(folder, error) : NULL;
    return name ? g_build_filename(name, LIBRARY_NAME, NULL) : NULL;
}

char *preload_setting(GError **error)
{
    g_autofree char *library = preload_library(error);
    if (!library)
        return NULL;
    /* Ours goes first, so that it sees the calls that a preloaded allocator serves. */
    const char *others = g_getenv("LD_PRELOAD");
    return g_strconcat(library, others && *others ? ":" : NULL, others, NULL);
}

static const struct preload_obstacle loader_obstacles[] = {
    [EXECUTABLE_STATIC] = {"is statically linked"},
    [EXECUTABLE_MUSL] = {"uses musl", .would_fail = true},
    [EXECUTABLE_OTHER_MACHINE] = {"is 32-bit, or built for another processor", .would_fail = true},
};

static const char *obstacle_in_rights(const char *program)
{
    struct stat status;
    if (stat(program, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    if ((status.st_mode & S_ISUID) && status.st_uid != getuid())
        return "is set-uid";
    if ((status.st_mode & S_ISGID) && status.st_gid != getgid())
        return "is set-gid";
    if (getuid() != 0 && getxattr(program, "security.capability", NULL, 0) > 0)
        return "has file capabilities";
    return NULL;
}

struct preload_obstacle preload_obstacle_of(const char *program)
{
    const char *reason = obstacle_in_rights(program);
    return reason ? (struct preload_obstacle){.reason = reason}
                  : loader_obstacles[executable_kind_at(AT_FDCWD, program)];
}
