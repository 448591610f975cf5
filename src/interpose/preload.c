#include "interpose/preload.h"

#include "base/file.h"
#include "base/hot.h"
#include "base/lock.h"
#include "base/process.h"
#include "base/signal_set.h"
#include "base/text.h"
#include "process/executable.h"
#include "profiler/settings.h"
#include "unwind/architecture.h"

#include <limits.h>
#include <paths.h>
#include <string.h>
#include <unistd.h>

static const char VARIABLE[] = "LD_PRELOAD=";
static const char SEPARATORS[] = " :";
static const char *const library_names[] = {"libnprof.so", "libprofiler.so"};

/* Where none of these is installed, an exec is spared the reading of its program. */
static const char *const other_loaders[] = {
#ifdef __x86_64__
    "/lib/ld-musl-x86_64.so.1",
    "/lib/ld-linux.so.2",
#else
    "/lib/ld-musl-aarch64.so.1",
    "/lib/ld-linux-armhf.so.3",
#endif
};

/* A host may exec from a small stack. The work stacks serve only a process that is being profiled,
 * and not the child of vfork. */
LARGE static struct {
    _Alignas(16) char bytes[4 * PATH_MAX];
    struct lock lock;
} stack;

/* One item of a list such as PATH. Past the last, `start` is NULL. */
struct item {
    const char *start;
    size_t length;
};

static struct item first_item(const char *list, const char *separators)
{
    return (struct item){list, strcspn(list, separators)};
}

static struct item next_item(struct item item, const char *separators)
{
    const char *end = item.start + item.length;
    return *end ? first_item(end + 1, separators) : (struct item){0};
}

static const char *value_in(const char *entry, const char *prefix)
{
    return strncmp(entry, prefix, strlen(prefix)) == 0 ? entry + strlen(prefix) : NULL;
}

static const char *value_among(char *const environment[], const char *prefix)
{
    for (char *const *entry = environment; entry && *entry; entry++)
        if (value_in(*entry, prefix))
            return value_in(*entry, prefix);
    return NULL;
}

static bool is_our_library(struct item library)
{
    const char *slash = memrchr(library.start, '/', library.length);
    for (size_t i = 0; i < ARRAY_SIZE(library_names); i++)
        if (value_in(slash ? slash + 1 : library.start, library_names[i]))
            return true;
    return false;
}

/* The loader searches for a name with no slash, and expands $LIB, so those cannot be checked. */
static bool is_out_of_reach(struct item library)
{
    if (!memchr(library.start, '/', library.length) || memchr(library.start, '$', library.length) ||
        library.length >= PATH_MAX)
        return false;
    char path[library.length + 1];
    *(char *)mempcpy(path, library.start, library.length) = '\0';
    struct stat status = {0};
    long result = system_call(SYS_newfstatat, AT_FDCWD, path, &status, 0);
    return result == -ENOENT || result == -ENOTDIR || result == -EACCES;
}

static bool has_other_loader(void)
{
    struct stat status;
    for (size_t i = 0; i < ARRAY_SIZE(other_loaders); i++)
        if (path_status(other_loaders[i], &status))
            return true;
    return false;
}

static enum executable_kind kind_in_path(const char *name)
{
    /* glibc searches the caller's PATH, not the new program's. */
    const char *folders = value_among(environ, "PATH=") ?: "/bin:/usr/bin";
    size_t size = strlen(name) + 1;
    for (struct item folder = first_item(folders, ":"); folder.start;
         folder = next_item(folder, ":")) {
        if (folder.length + size >= PATH_MAX)
            continue;
        char path[folder.length + 1 + size];
        char *end = mempcpy(path, folder.start, folder.length);
        if (folder.length)
            *end++ = '/';
        memcpy(end, name, size);
        struct stat status;
        if (path_status(path, &status) && S_ISREG(status.st_mode) &&
            status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH))
            return executable_kind_at(AT_FDCWD, path);
    }
    return EXECUTABLE_UNKNOWN;
}

static bool may_use_other_loader(struct exec_target target)
{
    if (!target.path || !has_other_loader())
        return false;
    enum executable_kind kind = target.is_searched && !strchr(target.path, '/')
                                    ? kind_in_path(target.path)
                                    : executable_kind_at(target.directory, target.path);
    if (kind == EXECUTABLE_UNKNOWN && target.may_change_folder && target.path[0] != '/')
        return true;
    return kind == EXECUTABLE_MUSL || kind == EXECUTABLE_OTHER_MACHINE;
}

struct inspection {
    const struct exec_target *target;
    char *const *environment;
    size_t room;
};

static void inspect(void *argument)
{
    struct inspection *inspection = argument;
    size_t room = sizeof(char *);
    bool has_ours = false, has_out_of_reach = false;
    for (char *const *entry = inspection->environment; *entry; entry++) {
        room += sizeof(char *);
        const char *list = value_in(*entry, VARIABLE);
        if (!list)
            continue;
        room += strlen(*entry) + 1;
        for (struct item library = first_item(list, SEPARATORS); library.start;
             library = next_item(library, SEPARATORS)) {
            has_ours |= is_our_library(library);
            has_out_of_reach |= is_our_library(library) && is_out_of_reach(library);
        }
    }
    if (has_out_of_reach || (has_ours && may_use_other_loader(*inspection->target)))
        inspection->room = room;
}

size_t preload_room_to_remove(const struct exec_target *target, char *const environment[])
{
    struct inspection inspection = {target, environment, 0};
    /* In an abandoned process, a seccomp filter may kill for any call of ours. */
    if (process_is_abandoned() || !value_among(environment, VARIABLE))
        return 0;
    BLOCK_SIGNALS(saved);
    if (lock_try(&stack.lock)) {
        call_on_stack(&inspection, inspect, stack.bytes + sizeof stack.bytes);
        lock_release(&stack.lock);
    } else {
        inspect(&inspection);
    }
    return inspection.room;
}

/* Writes the variable without our library. Returns its size, or 0 if no library is left. */
static size_t write_other_libraries(const char *list, char *entry)
{
    char *start = mempcpy(entry, VARIABLE, strlen(VARIABLE)), *end = start;
    for (struct item library = first_item(list, SEPARATORS); library.start;
         library = next_item(library, SEPARATORS)) {
        if (library.length && !is_our_library(library)) {
            end = mempcpy(end, library.start, library.length);
            *end++ = ':';
        }
    }
    if (end == start)
        return 0;
    end[-1] = '\0';
    return end - entry;
}

char *const *preload_remove(char *const environment[], void *room)
{
    size_t count = 0;
    while (environment[count])
        count++;
    char **copy = room, *text = (char *)(copy + count + 1);
    for (size_t i = 0; i < count; i++) {
        const char *list = value_in(environment[i], VARIABLE);
        size_t size = list ? write_other_libraries(list, text) : 0;
        if (!list || size)
            *copy++ = list ? text : environment[i];
        text += size;
    }
    *copy = NULL;
    return room;
}

void preload_adapt_for_shell(void)
{
    LARGE static char entry[2 * PATH_MAX];
    char **place = settings_find("LD_PRELOAD");
    if (!place || strlen(*place) >= sizeof entry - 1 ||
        !preload_room_to_remove(&(struct exec_target){AT_FDCWD, .path = _PATH_BSHELL}, environ))
        return;
    /* Another thread may be reading the list, so it keeps its length. */
    *place = write_other_libraries(value_in(*place, VARIABLE), entry) ? entry : (char *)VARIABLE;
}

static bool is_relative(struct item library)
{
    return library.start[0] != '/' && library.start[0] != '$' &&
           memchr(library.start, '/', library.length);
}

void preload_make_absolute(void)
{
    LARGE static char entry[2 * PATH_MAX], folder[PATH_MAX];
    char **place = settings_find("LD_PRELOAD");
    if (!place)
        return;
    struct item library = first_item(value_in(*place, VARIABLE), SEPARATORS);
    while (library.start && !(is_our_library(library) && is_relative(library)))
        library = next_item(library, SEPARATORS);
    if (!library.start || !getcwd(folder, sizeof folder) || strpbrk(folder, " :$"))
        return;
    struct text text = TEXT_IN(entry);
    text_add_bytes(&text, *place, library.start - *place);
    text_add(&text, folder, "/", library.start);
    if (!text.overflowed)
        *place = entry;
}
