#include "profiler/main_heap.h"

#include "base/hot.h"
#include "base/message.h"
#include "heap/tcmalloc.h"
#include "profiler/inherited_path.h"
#include "profiler/settings.h"
#include "profiler/trigger_signal.h"

static const char VARIABLE[] = "HEAPPROFILE";

LARGE struct profiler main_heap_profiler;

LARGE static struct inherited_path output;
static bool is_loaded, was_marked;

/* `run` is NULL for a profile that the program starts. */
static bool start(const char *prefix, const struct inherited_path *run)
{
    struct profiler_options options = profiler_options_read();
    options.kind = LIVE_HEAP;
    options.path = prefix && prefix[0] ? prefix : NULL;
    options.claim = run && run->is_inherited ? OUTPUT_CHILD : OUTPUT_REPLACE;
    options.run_id = run ? run->run_id : 0;
    options.run_flags = run ? run->run_flags : 0;
    options.is_numbered = true;
    int error = profiler_start(&main_heap_profiler, &options, NULL);
    if (error && error != EBUSY)
        message("cannot profile the heap into ", prefix, ": ", error_text(error));
    return !error;
}

void main_heap_start(const char *prefix)
{
    /* Before our constructor, it is tcmalloc's that calls. */
    if (!is_loaded && settings_find(VARIABLE))
        was_marked = true;
    else
        start(prefix, NULL);
}

void main_heap_dump(const char *reason)
{
    char path[512];
    struct text text = TEXT_IN(path);
    int error = profiler_write(MAIN_HEAP_PROFILE, NULL);
    if (!error && profiler_describe(MAIN_HEAP_PROFILE, &text).is_running)
        message("wrote ", path, " (", reason ? reason : "", ")");
    else if (error && error != ESRCH)
        message("cannot write a heap dump: ", error_text(error));
}

static void dump_on_signal(int number)
{
    (void)number;
    main_heap_dump("signal");
}

void main_heap_load(void)
{
    char **entry = settings_find(VARIABLE);
    if (entry && (tcmalloc_take_over() || was_marked))
        (*entry)[sizeof VARIABLE] &= ~GPERFTOOLS_CHILD_MARK;
    is_loaded = true;
    if (!inherited_path_read(VARIABLE, &output) || !start(output.path, &output))
        return;
    int number = trigger_signal_read("HEAPPROFILESIGNAL");
    if (number && !trigger_signal_install(number, dump_on_signal, tcmalloc_holds))
        message("ignoring HEAPPROFILESIGNAL: the signal is already in use");
}
