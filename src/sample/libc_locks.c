#include "sample/libc_locks.h"

#include "base/file.h"
#include "base/libc/glibc.h"
#include "base/libc/next.h"
#include "base/signal_set.h"
#include "base/text.h"
#include "process/rebind.h"

#include <gnu/libc-version.h>

/* A later glibc may let more depend on its flags. Before raising this, read what tests
 * SINGLE_THREAD_P and __libc_single_threaded in its source. */
enum {
    NEWEST_MINOR_VERSION = 43
};

/* Each holds 0 or 1, so its first byte stands for it. */
enum flag {
    SINGLE_THREADED,      /* from glibc 2.32; the only one from 2.36 */
    SINGLE_THREADED_COPY, /* in a program that uses it, as for std::shared_ptr */
    MULTIPLE_THREADS,     /* malloc's, up to 2.28 */
    MULTIPLE_THREADS_TCB, /* malloc's from then to 2.35, in the main thread's control block */
    FLAG_COUNT
};

static volatile char *places[FLAG_COUNT];
static const atomic_size_t *own_threads;

/* Those that pthread_create was seen to change. No other is ever written. */
static _Atomic libc_flags confirmed;

static char value_when_off(enum flag flag)
{
    return flag == SINGLE_THREADED || flag == SINGLE_THREADED_COPY;
}

static libc_flags flags_that_say(bool are_locks_off)
{
    libc_flags found = 0;
    for (enum flag flag = 0; flag < FLAG_COUNT; flag++)
        if (places[flag] && *places[flag] == (value_when_off(flag) == are_locks_off))
            found |= 1U << flag;
    return found;
}

static void make_say(libc_flags flags, bool are_locks_off)
{
    for (enum flag flag = 0; flag < FLAG_COUNT; flag++)
        if (flags & 1U << flag)
            *places[flag] = value_when_off(flag) == are_locks_off;
}

libc_flags libc_locks_that_are_off(void)
{
    return flags_that_say(true);
}

libc_flags libc_locks_turn_on(void)
{
    libc_flags were_off = flags_that_say(true) & confirmed;
    make_say(were_off, false);
    return were_off;
}

void libc_locks_turn_off(libc_flags flags)
{
    if (!flags)
        return;
    BLOCK_SIGNALS(saved);
    struct stat tasks;
    /* Whoever else interposes pthread_create, as a sanitizer does, may have started a thread. */
    if (!path_status("/proc/self/task", &tasks) ||
        task_directory_threads(&tasks) != 1 + *own_threads)
        return;
    flags &= flags_that_say(false);
    confirmed |= flags;
    make_say(flags, true);
}

/* initgroups calls setgroups from within libc. None has more than three arguments, which are words
 * that travel in registers. */
#define ID_SETTERS(X)                                                                              \
    X(setuid)                                                                                      \
    X(seteuid)                                                                                     \
    X(setreuid)                                                                                    \
    X(setresuid)                                                                                   \
    X(setgid)                                                                                      \
    X(setegid)                                                                                     \
    X(setregid)                                                                                    \
    X(setresgid)                                                                                   \
    X(setgroups)                                                                                   \
    X(initgroups)

#define X(name)                                                                                    \
    static int (*libc_##name)(uintptr_t, uintptr_t, uintptr_t);                                    \
    static int wrap_##name(uintptr_t first, uintptr_t second, uintptr_t third)                     \
    {                                                                                              \
        return IN_EVERY_THREAD(libc_##name(first, second, third));                                 \
    }
ID_SETTERS(X)
#undef X

/* Exporting wrappers would miss a caller that asks libc itself, as Python's ctypes does. Another
 * interposer may have done that already. */
static bool wrap_id_setters(void)
{
    const struct rebinding rebindings[] = {
#define X(name) {#name, libc_##name = glibc_find(#name), wrap_##name},
        ID_SETTERS(X)
#undef X
    };
    for (size_t i = 0; i < ARRAY_SIZE(rebindings); i++)
        if (rebind_find(rebindings[i].name, NULL).function != rebindings[i].original)
            return false;
    rebind(rebindings, ARRAY_SIZE(rebindings), NULL);
    for (size_t i = 0; i < ARRAY_SIZE(rebindings); i++)
        if (glibc_find(rebindings[i].name) != rebindings[i].replacement)
            return false;
    return true;
}

#ifdef __x86_64__
/* libc does not export __libc_multiple_threads, but its read begins by testing it. */
static char *find_multiple_threads(void)
{
    static const struct {
        const char *start; /* a 32-bit distance follows, from the instruction's end */
        size_t length;
    } forms[] = {
        {"\x83\x3d", 7},                      /* cmpl $0, distance(%rip) */
        {"\x48\x8d\x05", 7},                  /* lea distance(%rip), %rax */
        {"\xf3\x0f\x1e\xfa\x48\x8d\x05", 11}, /* the same after endbr64 */
    };
    char *code = glibc_find("read");
    for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
        size_t known = strlen(forms[i].start);
        int32_t distance;
        memcpy(&distance, code + known, sizeof distance);
        char *place = code + forms[i].length + distance;
        if (memcmp(code, forms[i].start, known) == 0 &&
            glibc_object_holding(place) == glibc_object_holding(code))
            return place;
    }
    return NULL;
}

static void find_private_flags(uint64_t minor_version)
{
    enum {
        OFFSET_IN_TCB = 24 /* header.multiple_threads */
    };
    if (minor_version < 32)
        places[MULTIPLE_THREADS] = find_multiple_threads();
    if (minor_version < 36)
        places[MULTIPLE_THREADS_TCB] = (char *)pthread_self() + OFFSET_IN_TCB;
}
#else
static void find_private_flags(uint64_t minor_version)
{
    (void)minor_version;
}
#endif

void libc_locks_prepare(const atomic_size_t *own_thread_count)
{
    static const char NAME[] = "__libc_single_threaded";
    const char *version = gnu_get_libc_version(), *minor_digits = version + strlen("2.");
    uint64_t minor;
    /* If we came in late, the host may hold the address of libc's setuid. */
    if (!next_is_behind_us() || version[0] != '2' || !text_read_number(&minor_digits, 10, &minor) ||
        minor > NEWEST_MINOR_VERSION)
        return;
    char *in_libc = glibc_find(NAME);
    if (in_libc && !wrap_id_setters())
        return;
    own_threads = own_thread_count;
    places[SINGLE_THREADED] = in_libc;
    places[SINGLE_THREADED_COPY] = in_libc ? dlsym(RTLD_DEFAULT, NAME) : NULL;
    find_private_flags(minor);
}
