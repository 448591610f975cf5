#include "profiler/children/follower.h"

#include "base/events.h"
#include "base/hot.h"
#include "base/message.h"
#include "heap/events.h"
#include "process/lifecycle.h"
#include "profiler/profiler.h"
#include "profiler/settings.h"
#include "sample/own_thread.h"

#define READ_INTERVAL (20 * MILLISECOND)

static void run(void);
static struct own_thread thread = {
    .name = "nprof-child", .prepare = heap_ignore_thread, .run = run};

static char followed[BOARD_SETTING_SIZE]; /* "" for none */
static const char *_Atomic setting_for_forks;
static uint32_t run_ids_for_forks[BOARD_ENTRIES];

/* The rest is the thread's, once it runs. */
static struct descriptor file;
LARGE static struct board board;
static uint64_t held_version;
LARGE static struct profiler profilers[BOARD_ENTRIES];
/* What has been done about each entry. A fork keeps the leader's own profiler for it. */
static struct {
    uint32_t run_id;
    uint64_t writes;
} applied[BOARD_ENTRIES];

static bool open_board(void)
{
    uint64_t numbers[3];
    const char *rest = followed;
    for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
        if ((i && *rest++ != ':') || !text_read_number(&rest, 10, &numbers[i]))
            return false;
    char path[2 * BOARD_SETTING_SIZE];
    struct text text = TEXT_IN(path);
    text_add(&text, "/proc/");
    text_add_decimal(&text, numbers[0]);
    text_add(&text, "/fd/");
    text_add_decimal(&text, numbers[1]);
    /* The leader may be gone, and its id another's. */
    struct stat status;
    if (!path_status(path, &status) || !S_ISREG(status.st_mode) || status.st_ino != numbers[2] ||
        status.st_size != sizeof board || status.st_uid != (uid_t)system_call(SYS_geteuid))
        return false;
    BLOCK_SIGNALS(saved);
    HOLD(&file.lock);
    int number = file_open(path, O_RDONLY);
    if (number >= 0)
        descriptor_adopt(&file, number);
    held_version = 0;
    return number >= 0;
}

static void close_board(void)
{
    BLOCK_SIGNALS(saved);
    HOLD(&file.lock);
    descriptor_close(&file);
}

/* Returns false if the leader has ended. */
static bool read_board(void)
{
    BLOCK_SIGNALS(saved);
    HOLD(&file.lock);
    struct stat status;
    if (!descriptor_check(&file, &status) || !board_is_locked_by_other(file.number, LEADER_BYTE) ||
        system_call(SYS_pread64, file.number, &board.head, sizeof board.head) !=
            sizeof board.head ||
        board.head.size != sizeof board)
        return false;
    return board.head.version == held_version ||
           system_call(SYS_pread64, file.number, board.entries, sizeof board.entries,
                       offsetof(struct board, entries)) == sizeof board.entries;
}

static void acknowledge(void)
{
    BLOCK_SIGNALS(saved);
    HOLD(&file.lock);
    board_lock(file.number, board.head.version, F_RDLCK);
    if (held_version)
        board_lock(file.number, held_version, F_UNLCK);
    held_version = board.head.version;
}

static void start(struct profiler *profiler, const struct board_entry *entry)
{
    struct profiler_options options = entry->options;
    options.path = entry->path;
    options.claim = OUTPUT_CHILD;
    options.run_flags &= ~FORMAT_RUN_FIRST;
    options.most_unsaved = 0;
    /* The fork of a process that both follows and leads may still record for its other board. */
    profiler_stop((struct profiler_handle){.profiler = profiler}, END_WITH_LAST_WRITE, NULL);
    int error = profiler_start(profiler, &options, NULL);
    /* The block may have just ended, and its folder be gone. A pipe is the leader's alone. */
    if (error && error != ENOENT && error != ESPIPE)
        message("cannot profile a child into ", entry->path, ": ", error_text(error));
}

static void apply(size_t index, const struct board_entry *entry)
{
    uint32_t wanted = entry ? entry->options.run_id : 0;
    struct profiler_handle running = profiler_find_run(applied[index].run_id);
    /* A child that has nothing to say leaves no file. */
    struct profiler_status status = profiler_describe(running, NULL);
    bool has_samples = status.heap.samples || status.time.samples;
    if (wanted != applied[index].run_id)
        profiler_stop(running, has_samples ? END_WITH_LAST_WRITE : END_WITHOUT_LAST_DUMP, NULL);
    else if (wanted && has_samples && entry->writes != applied[index].writes)
        profiler_write(running, NULL);
    applied[index].run_id = wanted;
    applied[index].writes = wanted ? entry->writes : 0;
    if (wanted && !profiler_find_run(wanted).profiler)
        start(&profilers[index], entry);
}

/* Returns false if there is nothing more to follow. */
static bool catch_up(void)
{
    bool has_leader = read_board();
    if (has_leader && board.head.version == held_version)
        return true;
    for (size_t i = 0; i < BOARD_ENTRIES; i++)
        apply(i, has_leader ? &board.entries[i] : NULL);
    if (has_leader) {
        acknowledge();
    } else {
        followed[0] = '\0';
        close_board();
    }
    return has_leader;
}

static void run(void)
{
    while (own_thread_sleep(&thread, READ_INTERVAL) && catch_up())
        own_threads_exit_if_alone();
}

static void follow(void)
{
    /* With no thread it records to its own end, and the leader does not wait for it. */
    if (followed[0] && open_board() && lifecycle_prepare() && catch_up() &&
        own_thread_start(&thread) == 0)
        return;
    close_board();
}

static void set_followed(const char *setting)
{
    struct text text = TEXT_IN(followed);
    text_add(&text, setting);
}

void follower_load(void)
{
    char **entry = settings_find(BOARD_VARIABLE);
    if (!entry)
        return;
    message_init();
    set_followed(*entry + sizeof BOARD_VARIABLE);
    follow();
}

void follower_prepare_forks(const char *setting, const struct board *own)
{
    for (size_t i = 0; i < BOARD_ENTRIES; i++)
        run_ids_for_forks[i] = own->entries[i].options.run_id;
    setting_for_forks = setting;
}

static void start_threads_in_child(void)
{
    const char *setting = atomic_exchange(&setting_for_forks, NULL);
    if (setting) {
        set_followed(setting);
        for (size_t i = 0; i < BOARD_ENTRIES; i++)
            applied[i].run_id = run_ids_for_forks[i];
    }
    if (followed[0])
        follow();
}

static void finish(void)
{
    if (thread.was_started)
        own_thread_dismiss(&thread);
}

ON_PROCESS_EVENTS(.start_threads_in_child = start_threads_in_child, .finish = finish);
