#include "base/libc/next.h"

#include "base/hot.h"
#include "base/kernel/system.h"
#include "base/libc/dynamic.h"
#include "base/libc/glibc.h"

#include <gnu/lib-names.h>
#include <limits.h>
#include <sys/resource.h>

static const struct {
    const char *name, *version;
} wanted[] = {
#define X(name) {#name, NULL},
    INTERPOSED_FUNCTIONS(X)
#undef X
#define X(name) {#name, OLD_VERSION},
        OLD_FUNCTIONS(X)
#undef X
};

static void *_Atomic functions[INTERPOSED_COUNT];

/* Before 2.34, what we interpose is spread over all of these. */
static const char *const glibc_parts[] = {LIBC_SO, LIBPTHREAD_SO, LIBDL_SO, LIBRT_SO};

/* The objects to search, in the loader's order. None of them is ever unloaded. */
enum {
    MOST_SEARCHED = 32
};
LARGE static struct dynamic_tables searched[MOST_SEARCHED];
static size_t searched_count;
static bool is_behind_us, is_in_program;
static _Atomic bool is_ready;

static bool is_part_of_glibc(const struct dynamic_tables *object)
{
    for (size_t i = 0; i < ARRAY_SIZE(glibc_parts); i++)
        if (dynamic_names(object, DT_SONAME, glibc_parts[i]))
            return true;
    return false;
}

static bool interposes_too(const struct dynamic_tables *object)
{
    for (int function = 0; function < INTERPOSED_COUNT; function++)
        if (dynamic_next_definition(object, wanted[function].name, NULL))
            return true;
    return dynamic_next_definition(object, "__libc_start_main", NULL);
}

/* Not through dlsym, which may call malloc while malloc is calling us, and before glibc 2.36 gives
 * the oldest version of a function. The loader is still starting the program or loading us, so its
 * list does not change. */
static void list_searched_objects(void)
{
    const struct link_map *ours = glibc_object_holding(wanted), *first = ours;
    is_in_program = !ours->l_name[0];
    is_behind_us = true;
    while (first->l_prev) {
        first = first->l_prev;
        struct dynamic_tables object = dynamic_read(first->l_addr, first->l_ld);
        is_behind_us &= !dynamic_names(&object, DT_SONAME, LIBC_SO);
    }
    size_t parts_left = ARRAY_SIZE(glibc_parts);
    searched_count = 0;
    for (const struct link_map *each = is_behind_us ? ours->l_next : first; each && parts_left;
         each = each->l_next) {
        struct dynamic_tables object = dynamic_read(each->l_addr, each->l_ld);
        bool is_part = is_part_of_glibc(&object);
        if (is_part || (is_behind_us && searched_count + parts_left < MOST_SEARCHED &&
                        interposes_too(&object)))
            searched[searched_count++] = object;
        parts_left -= is_part;
    }
}

static void *search(const char *name, const char *version)
{
    void *found = NULL;
    for (size_t i = 0; i < searched_count && !found; i++)
        found = dynamic_find(&searched[i], name, version);
    return found;
}

/* We export the functions below even where glibc has none, so a host that probes for one finds it
 * and may call it. */

static int stand_in_close_range(unsigned first, unsigned last, int flags)
{
    return NEXT(syscall)(SYS_close_range, first, last, flags);
}

static void stand_in_closefrom(int first)
{
    struct rlimit limit = {0};
    if (system_call(SYS_close_range, first, UINT_MAX, 0) != 0)
        getrlimit(RLIMIT_NOFILE, &limit);
    for (rlim_t file = first; file < limit.rlim_cur; file++)
        system_call(SYS_close, file);
}

static int stand_in_execveat(int directory, const char *path, char *const arguments[],
                             char *const environment[], int flags)
{
    return NEXT(syscall)(SYS_execveat, directory, path, arguments, environment, flags);
}

static int stand_in_fcntl64(int file, int command, long argument)
{
    return NEXT(fcntl)(file, command, argument);
}

static int stand_in_fstat(int file, struct stat *status)
{
    return NEXT(syscall)(SYS_fstat, file, status);
}

static int stand_in_fxstat(int version, int file, struct stat *status)
{
    (void)version;
    return stand_in_fstat(file, status);
}

static int stand_in_thrd_create(thrd_t *handle, thrd_start_t routine, void *argument)
{
    void *(*start)(void *) = (void *(*)(void *))(void (*)(void))routine;
    return NEXT(pthread_create)(handle, NULL, start, argument) ? thrd_error : thrd_success;
}

void next_init(void)
{
    static void *const stand_ins[INTERPOSED_COUNT] = {
        [INTERPOSED__Fork] = fork,
        [INTERPOSED_close_range] = stand_in_close_range,
        [INTERPOSED_closefrom] = stand_in_closefrom,
        [INTERPOSED_execveat] = stand_in_execveat,
        [INTERPOSED_fcntl64] = stand_in_fcntl64,
        [INTERPOSED_fstat] = stand_in_fstat,
        [INTERPOSED_fstat64] = stand_in_fstat,
        [INTERPOSED___fxstat] = stand_in_fxstat,
        [INTERPOSED___fxstat64] = stand_in_fxstat,
        [INTERPOSED_thrd_create] = stand_in_thrd_create,
    };
    if (is_ready)
        return;
    glibc_init();
    list_searched_objects();
    for (int function = 0; function < INTERPOSED_COUNT; function++) {
        void *found = search(wanted[function].name, wanted[function].version);
        functions[function] = found ? found : stand_ins[function];
    }
    is_ready = true;
}

void *next_function(enum interposed_function function)
{
    /* Other libraries' constructors may call us before ours has run. */
    if (__builtin_expect(!functions[function], false))
        next_init();
    return functions[function];
}

void *next_lookup(const char *name)
{
    next_init();
    return search(name, NULL);
}

bool next_is_behind_us(void)
{
    next_init();
    return is_behind_us && !is_in_program;
}
