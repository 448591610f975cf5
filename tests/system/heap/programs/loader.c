/* Loads the library at run time, as Python does, between two plugins. */
#include <assert.h>
#include <dlfcn.h>
#include <nprof.h>
#include <stdlib.h>

#define FIND(library, name) ((__typeof__(name) *)dlsym(library, #name))
void plugin_work(size_t size);

/* In a program that is not position-independent, this makes a stub stand for each function. */
static void (*volatile release)(void *);
static void *(*volatile allocate)(size_t);

int main(int count, char **arguments)
{
    assert(count == 4);
    release = free;
    allocate = malloc;
    void *before = allocate(100), *original = dlsym(RTLD_NEXT, "malloc");
    void *early = dlopen(arguments[2], RTLD_NOW), *library = dlopen(arguments[1], RTLD_NOW);
    FIND(early, plugin_work)(1);

    struct nprof_heap_options options = NPROF_HEAP_OPTIONS_INIT;
    options.path = "h";
    options.sample_bytes = 1;
    assert(FIND(library, nprof_heap_start)(&options, NULL, NULL) == 0);
    free(before);
    void *late = dlopen(arguments[3], RTLD_LAZY);
    FIND(early, plugin_work)(20000);
    FIND(late, plugin_work)(300000);
    dlclose(late);
    void *(*copied)(size_t) = FIND(RTLD_NEXT, malloc);
    assert(FIND(library, nprof_heap_stop)(NPROF_HEAP_MAIN, NULL) == 0);

    assert(dlsym(RTLD_NEXT, "malloc") == original);
    dlclose(library);
    release(copied(1 << 24));
}
