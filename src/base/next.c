#include "base/next.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <gnu/libc-version.h>
#include <link.h>

static const char *const names[] = {
#define X(name) #name,
    INTERPOSED_FUNCTIONS(X)
#undef X
};

static void *_Atomic functions[INTERPOSED_COUNT];

static struct link_map *object_holding(const void *address)
{
    struct dl_find_object found;
    return _dl_find_object((void *)address, &found) == 0 ? found.dlfo_link_map : NULL;
}

static struct link_map *libc_object(void)
{
    return object_holding(gnu_get_libc_version());
}

bool next_is_behind_us(void)
{
    const struct link_map *ours = object_holding(names), *object = libc_object();
    while (object && object != ours)
        object = object->l_prev;
    return object != NULL;
}

void *next_lookup(const char *name)
{
    /* A bare link map is no handle: only dlopen gives it a scope to search. */
    return dlsym(next_is_behind_us() ? RTLD_NEXT : dlopen(LIBC_SO, RTLD_NOW | RTLD_NOLOAD), name);
}

void *next_function(enum interposed_function function)
{
    /* Other libraries' constructors may call us before ours has run. */
    if (__builtin_expect(!functions[function], false))
        next_init();
    return functions[function];
}

void next_init(void)
{
    for (int function = 0; function < INTERPOSED_COUNT; function++)
        if (!functions[function])
            functions[function] = next_lookup(names[function]);
}
