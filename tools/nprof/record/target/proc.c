#include "record/target/proc.h"

#include "format/command_line.h"

#include <glib.h>

static char *read_text(pid_t thread, const char *name, size_t *length)
{
    /* Without "task", some files would describe the whole process. */
    g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/%s", thread, thread, name);
    char *text;
    *length = 0;
    return g_file_get_contents(path, &text, length, NULL) ? text : g_strdup("");
}

char *proc_read(pid_t thread, const char *name)
{
    size_t length;
    return read_text(thread, name, &length);
}

static const char *find_value(const char *text, const char *key)
{
    g_autofree char *heading = g_strconcat("\n", key, ":", NULL);
    const char *line = strstr(text, heading);
    return line ? line + strlen(heading) : "";
}

uint64_t proc_number(const char *text, const char *key, int base)
{
    uint64_t number = 0;
    for (char *next = (char *)find_value(text, key); *next == '\t' || *next == ' ';)
        if (g_ascii_isalnum(*++next))
            number = g_ascii_strtoull(next, &next, base);
    return number;
}

char proc_state(const char *status)
{
    const char *value = find_value(status, "State");
    char state = value[strspn(value, " \t")];
    return state == 'Z' || state == 'X' ? '\0' : state;
}

uint64_t proc_stat_field(pid_t thread, int field)
{
    g_autofree char *text = proc_read(thread, "stat");
    const char *place = strrchr(text, ')'); /* ends the second field, which may hold anything */
    for (int number = 2; place && number < field; number++)
        place = strchr(place + 1, ' ');
    return place ? g_ascii_strtoull(place, NULL, 10) : 0;
}

pid_t proc_inner_id(const char *status)
{
    /* Kernels before 4.1 do not say. */
    return (pid_t)(proc_number(status, "NSpid", 10) ?: proc_number(status, "Pid", 10));
}

char *proc_command(pid_t thread)
{
    size_t length;
    g_autofree char *words = read_text(thread, "cmdline", &length);
    size_t capacity = 3 * length + 1; /* one letter may become *** */
    g_autofree char *line = g_malloc(capacity);
    command_line_mask_packed(line, capacity, words, length, ' ');
    return *g_strstrip(line) ? g_steal_pointer(&line) : g_strchomp(proc_read(thread, "comm"));
}

bool proc_shares_our_mounts(pid_t thread)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/ns/mnt", thread);
    g_autofree char *theirs = g_file_read_link(link, NULL);
    g_autofree char *ours = g_file_read_link("/proc/self/ns/mnt", NULL);
    return g_strcmp0(theirs, ours) == 0;
}
