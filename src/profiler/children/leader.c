#include "profiler/children/leader.h"

#include "base/events.h"
#include "base/hot.h"
#include "base/kernel/linux.h"
#include "base/libc/glibc.h"
#include "profiler/children/follower.h"

#include <pthread.h>

/* A follower may be stopped, or starved. Its file is valid without its answer. */
#define PATIENCE (3 * SECOND)

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER; /* guards the rest */
static struct descriptor file;
LARGE static struct board board;
static struct profiler_handle handles[BOARD_ENTRIES];
static char own_setting[BOARD_SETTING_SIZE];

static int create_board(void)
{
    BLOCK_SIGNALS(saved);
    HOLD(&file.lock);
    struct stat status;
    if (descriptor_check(&file, &status))
        return 0;
    int number = system_call(SYS_memfd_create, "nprof-children", MFD_CLOEXEC);
    if (number < 0)
        return -number;
    descriptor_adopt(&file, number);
    if (!board_lock(file.number, LEADER_BYTE, F_RDLCK)) {
        descriptor_close(&file);
        return ENOLCK;
    }
    struct text text = TEXT_IN(own_setting);
    text_add_decimal(&text, current_process_id());
    text_add(&text, ":");
    text_add_decimal(&text, file.number);
    text_add(&text, ":");
    text_add_decimal(&text, file.identity.inode);
    return 0;
}

static int write_board(void)
{
    BLOCK_SIGNALS(saved);
    HOLD(&file.lock);
    struct stat status;
    if (!descriptor_check(&file, &status))
        return EBADF;
    board.head = (struct board_head){sizeof board, board.head.version + 1};
    int error = file_write(file.number, board.entries, sizeof board.entries,
                           offsetof(struct board, entries));
    return error ? error : file_write(file.number, &board.head, sizeof board.head, 0);
}

static bool is_any_behind(void)
{
    BLOCK_SIGNALS(saved);
    HOLD(&file.lock);
    return board.head.version > 1 && board_is_locked_by_other(file.number, board.head.version - 1);
}

static int publish(void)
{
    bool has_entries = false;
    for (size_t i = 0; i < BOARD_ENTRIES; i++)
        has_entries |= handles[i].profiler != NULL;
    follower_prepare_forks(has_entries ? own_setting : NULL, &board);
    int error = write_board();
    for (int64_t end = time_now(CLOCK_MONOTONIC) + PATIENCE;
         !error && is_any_behind() && time_now(CLOCK_MONOTONIC) < end;) {
        struct timespec moment = time_to_timespec(2 * MILLISECOND);
        system_call(SYS_ppoll, NULL, 0, &moment);
    }
    return error;
}

static int fill_entry(size_t index, struct profiler_handle handle)
{
    HOLD_PROFILER_OR_RETURN(handle, PROFILER_RUNNING);
    struct board_entry *entry = &board.entries[index];
    entry->options = handle.profiler->options;
    entry->options.path = NULL;
    entry->options.filter.function = NULL;
    entry->options.filter.argument = NULL;
    memcpy(entry->path, handle.profiler->path, sizeof entry->path);
    handles[index] = profiler_current(handle.profiler);
    return 0;
}

static int add(struct profiler_handle handle)
{
    size_t index = 0;
    while (index < BOARD_ENTRIES && handles[index].profiler)
        index++;
    int error = index < BOARD_ENTRIES ? create_board() : EBUSY;
    return error || (error = fill_entry(index, handle)) ? error : publish();
}

int leader_add(struct profiler_handle handle, const char **setting)
{
    pthread_mutex_lock(&mutex);
    int error = add(handle);
    pthread_mutex_unlock(&mutex);
    *setting = own_setting;
    return error;
}

void leader_pass_on(struct profiler_handle handle)
{
    if (!file.number || !process_is_ours())
        return;
    pthread_mutex_lock(&mutex);
    bool has_changed = false;
    for (size_t i = 0; i < BOARD_ENTRIES; i++) {
        if (!handles[i].profiler || handles[i].profiler != handle.profiler)
            continue;
        has_changed = true;
        board.entries[i].writes++;
        if (!profiler_describe(handles[i], NULL).is_running) {
            handles[i].profiler = NULL;
            board.entries[i].options.run_id = 0;
        }
    }
    if (has_changed)
        publish();
    pthread_mutex_unlock(&mutex);
}

static void after_fork(void)
{
    mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    for (size_t i = 0; board.head.version && i < BOARD_ENTRIES; i++) {
        handles[i].profiler = NULL;
        board.entries[i].options.run_id = 0;
    }
}

ON_PROCESS_EVENTS(.after_fork = after_fork);
