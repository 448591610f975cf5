#include "profile/diagnostics.h"

#include <stdio.h>
#include <unistd.h>

/* Shorter work needs no progress line, and faster redrawing cannot be read. */
enum {
    PROGRESS_DELAY_MICROSECONDS = G_USEC_PER_SEC,
    PROGRESS_REDRAW_MICROSECONDS = G_USEC_PER_SEC / 10,
};

static GMutex stderr_lock;
static gint64 next_redraw; /* 0 while no step is running */
static bool progress_shown;

G_DEFINE_QUARK(nprof_error, nprof_error)

bool fail(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(NPROF_ERROR, 0, format, arguments));
    va_end(arguments);
    return false;
}

static void erase_progress(void)
{
    if (progress_shown)
        fputs("\r\033[K", stderr);
    progress_shown = false;
}

void warn_user(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    /* Messages quote names and paths, which must not steer the terminal. */
    for (char *next = message; *next; next++)
        if (g_ascii_iscntrl(*next))
            *next = '?';

    g_mutex_lock(&stderr_lock);
    erase_progress();
    fprintf(stderr, "nprof: %s\n", message);
    g_mutex_unlock(&stderr_lock);
}

void progress_update(const char *activity, size_t done, size_t total)
{
    gint64 now = g_get_monotonic_time();
    g_mutex_lock(&stderr_lock);
    if (!next_redraw)
        next_redraw = now + PROGRESS_DELAY_MICROSECONDS;
    if (now >= next_redraw && isatty(STDERR_FILENO)) {
        fprintf(stderr, "\r\033[Knprof: %s: %zu of %zu", activity, done, total);
        progress_shown = true;
        next_redraw = now + PROGRESS_REDRAW_MICROSECONDS;
    }
    g_mutex_unlock(&stderr_lock);
}

void progress_clear(void)
{
    g_mutex_lock(&stderr_lock);
    erase_progress();
    next_redraw = 0;
    g_mutex_unlock(&stderr_lock);
}

char *brief_list(const GPtrArray *names)
{
    const guint most_listed = 3;
    GString *list = g_string_new(NULL);
    for (guint i = 0; i < MIN(names->len, most_listed); i++)
        g_string_append_printf(list, "%s%s", i ? ", " : "", (char *)names->pdata[i]);
    if (names->len > most_listed)
        g_string_append_printf(list, " and %u more", names->len - most_listed);
    return g_string_free(list, false);
}
