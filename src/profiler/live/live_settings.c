#include "profiler/live/live_settings.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/hot.h"
#include "base/text.h"
#include "profiler/inherited_path.h"
#include "profiler/settings.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#define MEMBER(name) SETTING_MEMBER(struct live_settings, name)

static const struct setting table[] = {
    {"NPROF_ENABLE", SETTING_SWITCH, .member = MEMBER(is_enabled)},
    {"NPROF_ROTATE", SETTING_DURATION, MEMBER(rotation), 100 * MILLISECOND, 86400 * SECOND,
     "a time from 100ms to 24h"},
    {"NPROF_DIR_MAX_SIZE", SETTING_SIZE, MEMBER(folder.max_size), 4096, UINT64_MAX,
     "a size of 4K or more"},
    {0},
};

static struct live_settings settings = {.rotation = 60 * SECOND, .folder.max_size = 512 << 20};
static struct live_name our_name;

bool live_trim(char *text)
{
    static const char SPACES[] = " \t\r\n", BYTE_ORDER_MARK[] = "\xef\xbb\xbf";
    const char *start = text + (strncmp(text, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0);
    start += strspn(start, SPACES);
    size_t length = strlen(start);
    while (length && strchr(SPACES, start[length - 1]))
        length--;
    memmove(text, start, length);
    text[length] = '\0';
    return length > 0;
}

bool live_settings_text(const char *variable, char *buffer, size_t capacity)
{
    char **entry = settings_find(variable);
    struct text text = text_in(buffer, capacity);
    text_add(&text, entry ? *entry + strlen(variable) + 1 : "");
    return !text.overflowed && live_trim(buffer);
}

/* Named after what tells one service from another, so that it is the same after a restart. */
static void choose_private_folder(void)
{
    LARGE static char service[PATH_MAX], parent[PATH_MAX / 2];
    if (!live_settings_text("NPROF_LISTEN", service, sizeof service))
        path_make_absolute(".", service, sizeof service);
    uint64_t hash = 0;
    for (const char *next = service; *next && *next != '#'; next++)
        hash = hash_mix(hash ^ (uint8_t)*next, HASH_MULTIPLIER);
    bool has_parent = live_settings_text("TMPDIR", parent, sizeof parent) && parent[0] == '/';
    struct text text = TEXT_IN(settings.folder.path);
    text_add(&text, has_parent ? parent : "/tmp", "/nprof-");
    text_add_decimal(&text, geteuid());
    text_add(&text, "-");
    text_add_hexadecimal(&text, hash, 16);
    settings.folder.is_private = true;
}

static void read_settings(void)
{
    LARGE static struct inherited_path directory;
    settings_read(table, &settings);
    struct text text = TEXT_IN(settings.folder.path);
    if (inherited_path_read("NPROF_DIR", &directory))
        text_add(&text, directory.path);
    settings.has_directory = text.length && !text.overflowed;
    settings.is_inherited = directory.is_inherited;
    if (!settings.has_directory)
        choose_private_folder();

    /* Servers reuse the memory of their arguments and environment to show their state. */
    settings.options = profiler_options_read();
    struct utsname system = {0};
    system_call(SYS_uname, &system);
    text = TEXT_IN(our_name.host);
    text_add(&text, system.nodename);
    text = TEXT_IN(our_name.program);
    text_add(&text, program_invocation_short_name);
}

const struct live_settings *live_settings(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_settings);
    return &settings;
}

void live_new_id(enum live_kind kind, bool is_capture, int64_t time, char id[LIVE_NAME_SIZE])
{
    struct live_name name = our_name;
    name.process_id = current_process_id();
    name.start_time = time;
    name.kind = kind;
    name.is_capture = is_capture;
    live_name_write(&name, id);
}
