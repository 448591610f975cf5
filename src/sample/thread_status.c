#include "sample/thread_status.h"

#include "base/file.h"
#include "base/hot.h"
#include "base/memory.h"
#include "base/text.h"
#include "signals/signals.h"

LARGE static char status[SMALL_PAGE];

static uint64_t find_number(const char *field, unsigned base)
{
    char start[32];
    struct text text = TEXT_IN(start);
    text_add(&text, "\n", field, ":\t");
    const char *found = strstr(status, start);
    uint64_t number;
    return found && (found += text.length, text_read_number(&found, base, &number)) ? number : 0;
}

uint64_t thread_status_number(pid_t thread, const char *field, unsigned base)
{
    thread_file_read(thread, "status", status, sizeof status);
    return find_number(field, base);
}

bool thread_status_tracer_is_profiled(void)
{
    uint64_t tracer = thread_status_number(current_thread_id(), "TracerPid", 10);
    char path[32];
    struct text text = TEXT_IN(path);
    text_add(&text, "/proc/");
    text_add_decimal(&text, tracer);
    text_add(&text, "/status");
    return tracer && file_read_start(path, status, sizeof status) &&
           find_number("SigCgt", 16) & signal_bit(SIGPROF);
}
