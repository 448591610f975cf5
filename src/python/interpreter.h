/* The CPython in this process, if there is one that we can read. */
#pragma once

#include "python/evaluator.h"
#include "python/layout.h"

#include <stdatomic.h>

struct interpreter {
    struct python_layout layout;
    uintptr_t code_type, string_type, bytes_type;
    /* The program or library that holds it, in the process's addresses and in a profile's. */
    struct code_range image, module;
    struct evaluator evaluator;
    size_t thread_id_offset; /* of the kernel's id in a pthread_t's struct; 0 if unknown */
    /* These only read a variable, and so are signal-safe. */
    int (*is_initialized)(void);
    void *(*own_thread_state)(void);
    void *(*first_interpreter)(void);
};

/* The first is valid, and never changes again, once the second is set. */
extern struct interpreter cpython;
extern atomic_bool cpython_is_known;

/* Looks for it, and says once if it is of an unknown kind. It takes the loader's lock. */
void interpreter_find(void);
