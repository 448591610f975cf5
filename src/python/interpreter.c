#include "python/interpreter.h"

#include "base/hot.h"
#include "base/memory.h"
#include "base/message.h"
#include "base/signal_set.h"
#include "base/text.h"
#include "unwind/objects.h"

#include <ctype.h>
#include <dlfcn.h>
#include <pthread.h>
#include <string.h>
#include <sys/prctl.h>

HOT_DATA struct interpreter cpython;
HOT_DATA atomic_bool cpython_is_known;

/* From 3.13 on, _PyRuntime starts with the build's own offsets, for debuggers. Each row has a
 * member of ours, and the index of its word there in 3.13 and in 3.14. */
#define MEMBER(name) offsetof(struct python_layout, name)
static const struct published_offset {
    uint8_t member, word[NEWEST_PYTHON - 12];
} published_offsets[] = {
    {MEMBER(interpreter_next), {8, 8}},    {MEMBER(interpreter_threads), {9, 9}},
    {MEMBER(thread_frame), {23, 26}},      {MEMBER(thread_handle), {24, 27}},
    {MEMBER(frame_previous), {29, 32}},    {MEMBER(frame_code), {30, 33}},
    {MEMBER(frame_instruction), {31, 34}}, {MEMBER(frame_locals), {32, 35}},
    {MEMBER(frame_entry), {33, 36}},       {MEMBER(code_file), {35, 40}},
    {MEMBER(code_name), {37, 42}},         {MEMBER(code_lines), {38, 43}},
    {MEMBER(code_first_line), {39, 44}},   {MEMBER(code_size), {43, 48}},
};

/* The loader keeps a library loaded for good once we have looked up a name in it. */
static void *find(const char *name)
{
    void *symbol = dlsym(RTLD_DEFAULT, name);
    if (!symbol)
        dlerror();
    return symbol;
}

static bool take_published_offsets(struct python_layout *layout)
{
    const uint64_t *words = find("_PyRuntime");
    if (!words || memcmp(words, "xdebugpy", sizeof *words) != 0)
        return false;
    for (size_t i = 0; i < ARRAY_SIZE(published_offsets); i++) {
        const struct published_offset *row = &published_offsets[i];
        uint16_t offset = words[row->word[layout->minor - 13]];
        memcpy((char *)layout + row->member, &offset, sizeof offset);
    }
    return true;
}

/* Layouts still change between alphas, betas and candidates, as in "3.14.0b2". */
static const struct python_layout *layout_of_release(const char *version)
{
    uint64_t major, minor, micro;
    bool is_release = text_read_number(&version, 10, &major) && *version++ == '.' &&
                      text_read_number(&version, 10, &minor) && *version++ == '.' &&
                      text_read_number(&version, 10, &micro) && !isalpha((unsigned char)*version);
    return is_release && major == 3 ? python_layout_of(minor) : NULL;
}

/* Builds with no GIL, and those that trace references, give every object a longer head. */
static bool has_usual_objects(const struct interpreter *found)
{
    const uintptr_t *type = (const uintptr_t *)found->code_type;
    return type && type[OBJECT_TYPE / sizeof *type] == (uintptr_t)find("PyType_Type") &&
           type[TYPE_BASIC_SIZE / sizeof *type] == found->layout.code_size;
}

/* glibc has the kernel clear that member when the thread ends. */
static size_t find_thread_id_offset(void)
{
    uintptr_t address = 0;
    system_call(SYS_prctl, PR_GET_TID_ADDRESS, &address);
    size_t offset = address - (uintptr_t)pthread_self();
    return offset < SMALL_PAGE ? offset : 0;
}

static bool locate(uintptr_t evaluator, struct interpreter *found)
{
    BLOCK_SIGNALS(saved);
    struct placement placement;
    if (!objects_place(evaluator, &placement))
        return false;
    found->image = (struct code_range){placement.start, placement.size};
    found->module = (struct code_range){placement.start + placement.shift, placement.size};
    return evaluator_find(&placement, evaluator, &found->evaluator);
}

static bool describe(const char *version, struct interpreter *found)
{
    const struct python_layout *layout = layout_of_release(version);
    if (!layout)
        return false;
    *found = (struct interpreter){
        .layout = *layout,
        .code_type = (uintptr_t)find("PyCode_Type"),
        .string_type = (uintptr_t)find("PyUnicode_Type"),
        .bytes_type = (uintptr_t)find("PyBytes_Type"),
        .thread_id_offset = find_thread_id_offset(),
        .is_initialized = find("Py_IsInitialized"),
        .own_thread_state = find("PyGILState_GetThisThreadState"),
        .first_interpreter = find("PyInterpreterState_Head"),
    };
    return found->is_initialized && found->own_thread_state && found->first_interpreter &&
           (layout->minor < 13 || take_published_offsets(&found->layout)) &&
           has_usual_objects(found) && locate((uintptr_t)find("_PyEval_EvalFrameDefault"), found);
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
        cpython_is_known = true;
    else
        message("recording native frames only: this build of Python ", version,
                " is not one that nprof knows (releases 3.9 to 3.14, with the GIL)");
}
