/* Describes the target's CPython by its symbols, where the library would call its functions. */
#include "python/interpreter.h"

#include "profile/diagnostics.h"
#include "python/objects/debug_offsets.h"
#include "record/dump/python/reader.h"
#include "record/dump/python/stand_ins.h"
#include "record/target/image_symbols.h"
#include "record/target/images.h"
#include "unwind/objects.h"

enum {
    WORD = sizeof(uint64_t),
    /* The lists may change while we read them. */
    MOST_STEPS = 1 << 16
};

struct interpreter cpython;

/* Offsets that only a reader from outside needs. */
static struct {
    uint64_t interpreters; /* in _PyRuntime: the newest, and then the main one */
    uint64_t gil_holder;   /* in _PyRuntime, before 3.12 */
    uint64_t status;       /* in a PyThreadState, from 3.12 on */
} offsets;

static uint64_t word_at(uint64_t address)
{
    return target_word(remote_python.target, address);
}

static uint64_t find(const char *name)
{
    return image_symbol(remote_python.image, name);
}

static void *first_interpreter(void)
{
    return (void *)word_at(remote_python.runtime + offsets.interpreters);
}

static void *main_interpreter(void)
{
    return (void *)word_at(remote_python.runtime + offsets.interpreters + WORD);
}

static int is_initialized(void)
{
    return main_interpreter() != NULL;
}

/* Py_Version came with 3.11, and each of the other two with the version that it stands for. */
static uint64_t find_minor_version(void)
{
    return find("Py_Version")        ? word_at(find("Py_Version")) >> 16 & UINT8_MAX
           : find("Py_NewRef")       ? 10
           : find("PyFrame_GetCode") ? 9
                                     : 0;
}

static bool find_layout(uint64_t minor)
{
    enum {
        RUNTIME_WORDS = 1024, /* more than debug_offsets_read looks at */
        INTERPRETERS_WORD = 5
    };
    if (minor >= FIRST_WITH_DEBUG_OFFSETS) {
        uint64_t runtime[RUNTIME_WORDS];
        if (!target_read(remote_python.target, remote_python.runtime, runtime, sizeof runtime))
            return false;
        offsets = (typeof(offsets)){runtime[INTERPRETERS_WORD], .status = 32};
        return debug_offsets_read(runtime, &cpython.layout);
    }
    offsets = (typeof(offsets)){minor < 11 ? 32 : 40, minor < 11 ? 568 : 576, 24};
    const struct python_layout *layout = python_layout_of(minor);
    if (layout)
        cpython.layout = *layout;
    return layout;
}

static bool find_evaluator(void)
{
    struct image *image = remote_python.image;
    uint64_t size, start = image_function_at(image, find("_PyEval_EvalFrameDefault"), &size);
    g_autofree void *code = g_malloc(size);
    uintptr_t shift = start - (uintptr_t)code;
    struct placement placement = {image->start - shift, image->limit - image->start,
                                  .shift = shift};
    return size && target_read(remote_python.target, start, code, size) &&
           evaluator_find(&placement, (uintptr_t)code, &cpython.evaluator);
}

/* Where a pthread_t's struct has the kernel's id. glibc says so from 2.34 on. */
static size_t find_thread_id_offset(const GPtrArray *images)
{
    static const char DESCRIPTION[] = "_thread_db_pthread_tid";
#ifdef __x86_64__
    const size_t in_old_glibc = 0x2d0, in_musl = 0x30;
#else
    const size_t in_old_glibc = 0xd0, in_musl = 0x20;
#endif
    uint64_t description = image_symbol(images_named(images, "libc.so.6"), DESCRIPTION)
                               ?: image_symbol(images_program(images), DESCRIPTION);
    return description                ? (size_t)peek_int(NULL, description + 2 * sizeof(uint32_t))
           : images_have_musl(images) ? in_musl
                                      : in_old_glibc;
}

void interpreter_find(void)
{
    const struct image *image = remote_python.image;
    cpython.code_type = find("PyCode_Type");
    cpython.string_type = find("PyUnicode_Type");
    cpython.bytes_type = find("PyBytes_Type");
    cpython.image = cpython.module = (struct code_range){image->start, image->limit - image->start};
    cpython.is_initialized = is_initialized;
    cpython.first_interpreter = first_interpreter;
    cpython.main_interpreter = main_interpreter;
    cpython.is_known =
        remote_python.runtime && find_layout(find_minor_version()) &&
        object_word(NULL, cpython.code_type, OBJECT_TYPE) == find("PyType_Type") &&
        object_word(NULL, cpython.code_type, TYPE_BASIC_SIZE) == cpython.layout.code.size &&
        find_evaluator();
}

const char *remote_python_open(Target *target, const GPtrArray *images)
{
    remote_python = (struct remote_python){target, images_defining(images, "Py_GetVersion"),
                                           .greenlet = images_named(images, "_greenlet.")};
    if (!remote_python.image)
        return NULL;
    remote_python.runtime = find("_PyRuntime");
    cpython.thread_id_offset = find_thread_id_offset(images);
    interpreter_find();
    if (!cpython.is_known) {
        warn_user("showing native frames only: this build of Python is not one that nprof can read "
                  "(CPython 3.9 and later)");
        return NULL;
    }
    static char version[sizeof "3.65535t"];
    g_snprintf(version, sizeof version, "3.%d%s", cpython.layout.minor,
               cpython.layout.is_free_threaded ? "t" : "");
    return version;
}

bool state_holds_gil(uint64_t state)
{
    enum {
        IS_ACTIVE = 1 << 4
    };
    if (!state || cpython.layout.is_free_threaded)
        return false;
    return cpython.layout.minor < 12 ? word_at(remote_python.runtime + offsets.gil_holder) == state
                                     : word_at(state + offsets.status) & IS_ACTIVE;
}

pid_t remote_python_gil_holder(void)
{
    const struct python_layout *layout = &cpython.layout;
    int steps = 0;
    target_drop_cache(remote_python.target);
    for (uint64_t each = (uintptr_t)first_interpreter(); each && steps++ < MOST_STEPS;
         each = word_at(each + layout->interpreter.next))
        for (uint64_t state = word_at(each + layout->interpreter.threads);
             state && steps++ < MOST_STEPS; state = word_at(state + THREAD_NEXT))
            if (state_holds_gil(state))
                return peek_int(NULL,
                                word_at(state + layout->thread.pthread) + cpython.thread_id_offset);
    return 0;
}
