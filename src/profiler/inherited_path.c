#include "profiler/inherited_path.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/kernel/system.h"
#include "base/message.h"
#include "base/text.h"
#include "format/profile_format.h"
#include "profiler/settings.h"
#include "unwind/unwind.h"

#include <string.h>

uint32_t new_run_id(void)
{
    uint64_t state = time_now(CLOCK_REALTIME) ^ (uint64_t)current_process_id() << 40;
    return 1 + random_below(&state, UINT32_MAX);
}

bool inherited_path_read(const char *variable, struct inherited_path *result)
{
    char **entry = settings_find(variable);
    if (!entry)
        return false;
    const char *value = *entry + strlen(variable) + 1;
    struct text plain = TEXT_IN(result->entry);
    /* A file of settings that was saved on Windows ends each value with a carriage return. */
    size_t length = strlen(value);
    text_add_bytes(&plain, value, length - (length && value[length - 1] == '\r'));
    struct run_mark mark = run_path_unmark(plain.data);
    if (!path_make_absolute(plain.data, result->path, sizeof result->path - RUN_PATH_GROWTH)) {
        message_init();
        message("ignoring ", variable, ": the path is too long");
        result->path[0] = '\0';
        return false;
    }

    /* The time and heap profiles of one process are of one run. */
    static uint32_t own_id;
    if (!own_id)
        own_id = new_run_id();
    result->is_inherited = mark.has_begun;
    /* A build or a script starts programs by the thousand. */
    unwind_wants_libunwind &= !mark.has_begun;
    result->run_id = mark.id ? mark.id : own_id;
    result->run_flags = mark.has_begun ? 0 : FORMAT_RUN_FIRST;
    if (strchr(result->path, '/')) {
        struct text marked = TEXT_IN(result->entry);
        text_add(&marked, variable, "=");
        run_path_mark(marked.data + marked.length, result->path,
                      (struct run_mark){result->run_id, .has_begun = true});
        /* A process title can use the room of only those strings that are where exec put them. */
        if (strcmp(*entry, result->entry) != 0)
            *entry = result->entry;
    }
    return true;
}
