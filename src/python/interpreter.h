/* The CPython in this process, if there is one that we can read. */
#pragma once

#include "python/evaluator.h"
#include "python/objects/layout.h"
#include "python/peek.h"

#include <stdatomic.h>

struct interpreter {
    atomic_bool is_known; /* once it is set, the rest is valid and never changes */
    /* Whether this version was tested. In a later one, every address is checked before a read. */
    bool is_tested;
    struct python_layout layout;
    uintptr_t code_type, string_type, bytes_type, runtime;
    /* The program or library that holds it, in the process's addresses and in a profile's. */
    struct code_range image, module;
    struct evaluator evaluator;
    size_t thread_id_offset; /* of the kernel's id in a pthread_t's struct; 0 if unknown */
    /* These only read a variable, and so are signal-safe. `own_thread_state` is NULL in a build
     * where it could allocate. */
    int (*is_initialized)(void);
    void *(*own_thread_state)(void);
    void *(*first_interpreter)(void); /* the newest */
    void *(*main_interpreter)(void);
};

extern struct interpreter cpython;

/* Looks for it, and says once if it is of an unknown kind. It takes the loader's lock. */
void interpreter_find(void);

static inline bool has_subinterpreters(void)
{
    return cpython.first_interpreter() != cpython.main_interpreter();
}

static inline uintptr_t object_member(uintptr_t object, enum object_member member)
{
    return object + cpython.layout.head_size + member;
}

static inline uintptr_t object_word(struct peek *peek, uintptr_t object, enum object_member member)
{
    return peek_word(peek, object_member(object, member));
}
