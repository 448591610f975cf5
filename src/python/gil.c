#include "python/gil.h"

#include "format/lock_words.h"
#include "python/interpreter.h"
#include "python/thread_state.h"

#include <pthread.h>

/* CPython's struct _gil_runtime_state, which is the same in every version that has a GIL. */
struct gil {
    uint64_t interval; /* in microseconds */
    uintptr_t last_holder;
    int32_t is_locked, padding;
    uint64_t switches;
    pthread_cond_t condition;
    pthread_mutex_t mutex;
    pthread_cond_t switch_condition;
    pthread_mutex_t switch_mutex;
};

enum {
    FIRST_WITH_GIL_IN_INTERPRETER = 12,
    THREAD_INTERPRETER = 16, /* in a PyThreadState */
    SEARCHED_BYTES = 2048,
    LARGEST_INTERPRETER = 1 << 20
};

static const volatile struct gil *_Atomic gil;

static bool is_gil(struct peek *peek, uintptr_t address, uintptr_t interpreter)
{
    struct gil found;
    return code_range_holds(cpython.image, address) &&
           peek_bytes(peek, address, &found, sizeof found) && found.interval &&
           found.interval <= UINT32_MAX && (uint32_t)found.is_locked <= 1 && !found.padding &&
           found.switches && found.switches >> 40 == 0 &&
           peek_word(peek, found.last_holder + THREAD_INTERPRETER) == interpreter;
}

/* Its place differs between builds, so it is known by its contents. It lies near the start of
 * _PyRuntime, or else in the interpreter's struct, whose start has a pointer to it. */
static uintptr_t search(struct peek *peek, uintptr_t interpreter)
{
    bool is_in_runtime = cpython.layout.minor < FIRST_WITH_GIL_IN_INTERPRETER;
    for (size_t offset = 0; offset < SEARCHED_BYTES; offset += sizeof(uintptr_t)) {
        uintptr_t place =
            is_in_runtime ? cpython.runtime + offset : peek_word(peek, interpreter + offset);
        if ((is_in_runtime || place - interpreter < LARGEST_INTERPRETER) &&
            is_gil(peek, place, interpreter))
            return place;
    }
    return 0;
}

void gil_find(void)
{
    struct peek_copies copies;
    if (gil || !cpython.is_known || cpython.layout.is_free_threaded || !cpython.is_initialized() ||
        !peek_copies_open(&copies))
        return;
    gil = (void *)search(&(struct peek){.copies = &copies}, (uintptr_t)cpython.main_interpreter());
    peek_copies_close(&copies);
}

uintptr_t gil_address(void)
{
    return (uintptr_t)gil;
}

bool gil_has_futex(uintptr_t address)
{
    return gil && address - (uintptr_t)gil < sizeof *gil;
}

bool gil_is_held_by_caller(void)
{
    return gil && gil->is_locked == 1 && gil->last_holder == thread_state_last_own();
}

/* The holder's state may be freed at any moment. */
static pid_t thread_of(uintptr_t state)
{
    struct peek_copies copies;
    if (!cpython.thread_id_offset || !peek_copies_open(&copies))
        return LOCK_OWNER_UNKNOWN;
    struct peek peek = {.copies = &copies};
    uintptr_t pthread = peek_word(&peek, state + cpython.layout.thread.pthread);
    pid_t id = peek_int(&peek, pthread + cpython.thread_id_offset);
    peek_copies_close(&copies);
    return id > 0 ? id : LOCK_OWNER_UNKNOWN;
}

pid_t gil_holder(void)
{
    if (!gil)
        return LOCK_OWNER_UNKNOWN;
    return gil->is_locked == 1 ? thread_of(gil->last_holder) : LOCK_IS_FREE;
}
