#include "python/interpreter.h"

#include "base/hot.h"
#include "base/kernel/thread_id.h"
#include "base/memory.h"
#include "base/message.h"
#include "base/signal_set.h"
#include "base/text.h"
#include "python/objects/debug_offsets.h"
#include "unwind/objects.h"

#include <ctype.h>
#include <dlfcn.h>
#include <string.h>

enum {
    FIRST_WITH_THREAD_LOCAL_STATE = 15
};

HOT_DATA struct interpreter cpython;

/* The loader keeps a library loaded for good once we have looked up a name in it. */
static void *find(const char *name)
{
    void *symbol = dlsym(RTLD_DEFAULT, name);
    if (!symbol)
        dlerror();
    return symbol;
}

static bool is_in_program(uintptr_t address)
{
    BLOCK_SIGNALS(saved);
    struct placement placement;
    return objects_place(address, &placement) && placement.object->is_program;
}

static bool find_layout(const char *version, struct interpreter *found)
{
    uint64_t major, minor, micro;
    if (!text_read_number(&version, 10, &major) || major != 3 || *version++ != '.' ||
        !text_read_number(&version, 10, &minor) || *version++ != '.' ||
        !text_read_number(&version, 10, &micro))
        return false;
    /* Layouts still change between alphas, betas and candidates, as in "3.14.0b2". */
    found->is_tested = minor <= NEWEST_TESTED_PYTHON && !isalpha((unsigned char)*version);
    /* A library reads a thread-local variable through __tls_get_addr, which can call malloc. */
    if (minor >= FIRST_WITH_THREAD_LOCAL_STATE &&
        !is_in_program((uintptr_t)found->own_thread_state))
        found->own_thread_state = NULL;
    if (minor >= FIRST_WITH_DEBUG_OFFSETS)
        return debug_offsets_read(find("_PyRuntime"), &found->layout);
    const struct python_layout *layout = found->is_tested ? python_layout_of(minor) : NULL;
    if (layout)
        found->layout = *layout;
    return layout;
}

/* Before 3.13, a build that traces references gives every object a longer head. */
static bool objects_match_layout(const struct interpreter *found)
{
    if (!found->code_type)
        return false;
    const uintptr_t *members = (const uintptr_t *)(found->code_type + found->layout.head_size);
    const int word = sizeof *members;
    return members[OBJECT_TYPE / word] == (uintptr_t)find("PyType_Type") &&
           members[TYPE_BASIC_SIZE / word] == found->layout.code.size;
}

static bool locate(uintptr_t evaluator, struct interpreter *found)
{
    BLOCK_SIGNALS(saved);
    struct placement placement;
    if (!objects_place(evaluator, &placement))
        return false;
    ((struct object *)placement.object)->has_python = true;
    found->image = (struct code_range){placement.start, placement.size};
    found->module = (struct code_range){placement.start + placement.shift, placement.size};
    return evaluator_find(&placement, evaluator, &found->evaluator);
}

static bool describe(const char *version, struct interpreter *found)
{
    found->code_type = (uintptr_t)find("PyCode_Type");
    found->string_type = (uintptr_t)find("PyUnicode_Type");
    found->bytes_type = (uintptr_t)find("PyBytes_Type");
    found->runtime = (uintptr_t)find("_PyRuntime");
    found->thread_id_offset = thread_id_offset();
    found->is_initialized = find("Py_IsInitialized");
    found->own_thread_state = find("PyGILState_GetThisThreadState");
    found->first_interpreter = find("PyInterpreterState_Head");
    found->main_interpreter = find("PyInterpreterState_Main");
    return found->is_initialized && found->own_thread_state && found->first_interpreter &&
           found->main_interpreter && find_layout(version, found) && objects_match_layout(found) &&
           locate((uintptr_t)find("_PyEval_EvalFrameDefault"), found);
}

void interpreter_find(void)
{
    static atomic_bool was_seen;
    const char *(*get_version)(void) = was_seen ? NULL : find("Py_GetVersion");
    if (!get_version || atomic_exchange(&was_seen, true))
        return;
    char version[32];
    struct text text = TEXT_IN(version);
    const char *description = get_version();
    text_add_bytes(&text, description, strcspn(description, " "));
    if (describe(version, &cpython))
        cpython.is_known = true;
    else
        message("recording native frames only: this build of Python ", version,
                " is not one that nprof can read (CPython 3.9 and later)");
}
