/* The main heap profile: HEAPPROFILE and <gperftools/heap-profiler.h>. */
#include "api/heap_control.h"
#include "api/heap_hooks.h"
#include "api/inherited_path.h"
#include "api/rebind.h"
#include "api/service.h"
#include "api/settings.h"
#include "base/message.h"
#include "base/next.h"
#include "heap/events.h"
#include "sample/signals.h"

#include <errno.h>
#include <gperftools/heap-profiler.h>

static const char VARIABLE[] = "HEAPPROFILE";

/* gperftools marks the variable for children by setting this bit of its first byte. */
enum {
    CHILD_MARK = 0x80
};

static struct inherited_path output;
static bool is_loaded;

static char *variable_value(void)
{
    char **entry = settings_find(VARIABLE);
    return entry ? *entry + sizeof VARIABLE : NULL;
}

static bool start(const char *prefix, bool is_child)
{
    struct heap_request request = heap_request_read();
    request.dumps.path = prefix && prefix[0] ? prefix : NULL;
    request.dumps.is_numbered = true;
    request.dumps.is_child = is_child;
    int error = heap_control_start(&request, NULL);
    if (error && error != EBUSY)
        message("cannot profile the heap into ", prefix, ": ", error_text(error));
    return !error;
}

EXPORT void HeapProfilerStart(const char *prefix)
{
    /* tcmalloc's constructor calls this for HEAPPROFILE, before or after ours has run. */
    char *value = variable_value();
    if (value && prefix && value[0] != prefix[0] && (char)(value[0] & ~CHILD_MARK) == prefix[0] &&
        strcmp(value + 1, prefix + 1) == 0)
        value[0] = prefix[0];
    else if (is_loaded || !value)
        start(prefix, false);
}

EXPORT int IsHeapProfilerRunning(void)
{
    struct heap_status status;
    char path[1];
    return dumps_get_status(HEAP_MAIN_ID, &status, path, sizeof path) == 0;
}

EXPORT void HeapProfilerStop(void)
{
    heap_control_stop(HEAP_MAIN_ID, false);
}

/* Signal-safe, since tcmalloc's handler for HEAPPROFILESIGNAL calls it. */
EXPORT void HeapProfilerDump(const char *reason)
{
    struct heap_status status;
    char path[512];
    int error = dumps_write(HEAP_MAIN_ID, NULL);
    if (!error && dumps_get_status(HEAP_MAIN_ID, &status, path, sizeof path) == 0)
        message("wrote ", path, " (", reason ? reason : "", ")");
    else if (error != ESRCH)
        message("cannot write a heap dump: ", error_text(error));
}

EXPORT char *GetHeapProfile(void)
{
    char *text;
    return heap_control_get_dump(HEAP_MAIN_ID, &text) == ESRCH ? calloc(1, 1) : text;
}

/* tcmalloc has a heap profiler of its own, which reads the same variable, writes the same files and
 * is ten times slower. Returns whether it is there. */
static bool take_over_from_tcmalloc(void)
{
#define REBINDING(name)                                                                            \
    {                                                                                              \
#name, rebind_find(#name, NULL).function, name                                             \
    }
    const struct rebinding rebindings[] = {
        REBINDING(IsHeapProfilerRunning), REBINDING(HeapProfilerStop), REBINDING(HeapProfilerStart),
        REBINDING(HeapProfilerDump),      REBINDING(GetHeapProfile),
    };
    int (*is_running)(void) = rebindings[0].original;
    void (*stop)(void) = rebindings[1].original;
    if (!is_running || !stop || !rebind_find("tc_malloc", stop).function)
        return false;
    if (is_running()) {
        stop();
        *variable_value() &= ~CHILD_MARK;
    }
    rebind(rebindings, ARRAY_SIZE(rebindings));
    return true;
}

static void dump_on_signal(int number)
{
    (void)number;
    HeapProfilerDump("signal");
}

static void wait_for_signal(void)
{
    static const struct setting table[] = {{"HEAPPROFILESIGNAL", SETTING_SIGNAL, .offset = 0}, {0}};
    uint64_t number = 0;
    settings_read(table, &number);
    if (!number)
        return;
    struct sigaction action = {.sa_handler = dump_on_signal, .sa_flags = SA_RESTART | SA_ONSTACK};
    struct sigaction current;
    signal_set_store(&action.sa_mask, ALL_SIGNALS);
    if (signals_borrowed() & signal_bit(number) || NEXT(sigaction)(number, NULL, &current) != 0 ||
        current.sa_handler != SIG_DFL)
        message("ignoring HEAPPROFILESIGNAL: the signal is already in use");
    else
        NEXT(sigaction)(number, &action, NULL);
}

static void load(void)
{
    /* tcmalloc handles the signal by calling us, and aborts if it finds a handler there. */
    bool has_tcmalloc = variable_value() && take_over_from_tcmalloc();
    is_loaded = true;
    if (inherited_path_read(VARIABLE, &output) && start(output.path, output.is_inherited) &&
        !has_tcmalloc)
        wait_for_signal();
}

static void after_fork(void)
{
    heap_hooks_after_fork();
    heap_events_after_fork();
    dumps_after_fork();
}

static void finish(bool is_forbidden)
{
    dumps_finish();
    if (is_forbidden)
        inherited_path_withhold(VARIABLE, &output);
}

const struct service heap_service = {
    .load = load,
    .after_fork = after_fork,
    .before_exec = dumps_before_exec,
    .finish = finish,
};
