#include "base/kernel/proc_ids.h"

#include "base/file.h"
#include "base/hot.h"
#include "base/text.h"

#include <dirent.h>
#include <stdatomic.h>
#include <string.h>

enum {
    KNOWN_IDS = 1024
};

static atomic_bool is_foreign;
LARGE static _Atomic uint64_t
    known[KNOWN_IDS]; /* a thread's id in the high half, /proc's in the low */

void proc_ids_refresh(void)
{
    char link[16] = "";
    const char *digits = link;
    uint64_t id;
    system_call(SYS_readlinkat, AT_FDCWD, "/proc/self", link, sizeof link - 1);
    is_foreign = text_read_number(&digits, 10, &id) && (pid_t)id != current_process_id();
    for (size_t i = 0; is_foreign && i < KNOWN_IDS; i++)
        known[i] = 0;
}

/* The status lists the thread's id in each namespace, its own last. */
__attribute__((noinline)) static pid_t read_own_id(pid_t proc_id)
{
    char path[48], status[2048];
    struct text text = TEXT_IN(path);
    text_add(&text, "/proc/self/task/");
    text_add_decimal(&text, proc_id);
    text_add(&text, "/status");
    const char *cursor =
        file_read_start(path, status, sizeof status) ? strstr(status, "\nNSpid:") : NULL;
    uint64_t id = 0;
    for (cursor = cursor ? strchr(cursor, '\t') : NULL; cursor && *cursor++ == '\t';)
        text_read_number(&cursor, 10, &id);
    known[id % KNOWN_IDS] = id << 32 | (uint32_t)proc_id;
    return (pid_t)id;
}

pid_t thread_id_of(pid_t proc_id)
{
    return is_foreign ? read_own_id(proc_id) : proc_id;
}

struct search {
    pid_t thread, proc_id;
};

static void compare_id(pid_t proc_id, void *argument)
{
    struct search *search = argument;
    if (!search->proc_id && read_own_id(proc_id) == search->thread)
        search->proc_id = proc_id;
}

pid_t proc_id_of(pid_t thread)
{
    if (!is_foreign)
        return thread;
    uint64_t both = known[thread % KNOWN_IDS];
    if ((pid_t)(both >> 32) == thread)
        return (pid_t)both;
    struct search search = {.thread = thread};
    proc_ids_list(compare_id, &search);
    return search.proc_id;
}

void proc_ids_list(void (*visit)(pid_t proc_id, void *argument), void *argument)
{
    int directory = file_open("/proc/self/task", O_RDONLY | O_DIRECTORY);
    if (directory < 0)
        return;
    char entries[1024] __attribute__((aligned(8))) = "";
    for (long size; (size = system_call(SYS_getdents64, directory, entries, sizeof entries)) > 0;) {
        for (long offset = 0; offset < size;) {
            const struct dirent64 *entry = (const void *)(entries + offset);
            offset += entry->d_reclen;
            const char *name = entry->d_name;
            uint64_t id;
            if (text_read_number(&name, 10, &id))
                visit((pid_t)id, argument);
        }
    }
    file_close(directory);
}
