#include "web/browser.h"

#include "profile/diagnostics.h"

#include <unistd.h>

/* By convention, %s in the command stands for the URL, which otherwise comes last. */
static bool start_command(const char *command, const char *url)
{
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(command, NULL, &words, NULL))
        return false;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (char **word = words; *word; word++) {
        g_autoptr(GString) filled = g_string_new(*word);
        g_string_replace(filled, "%s", url, 0);
        g_strv_builder_add(builder, filled->str);
    }
    if (!strstr(command, "%s"))
        g_strv_builder_add(builder, url);
    g_auto(GStrv) arguments = g_strv_builder_end(builder);
    return g_spawn_async(NULL, arguments, NULL,
                         G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL |
                             G_SPAWN_STDERR_TO_DEV_NULL,
                         NULL, NULL, NULL, NULL);
}

bool open_in_browser(const char *url, GError **error)
{
    const char *chosen = g_getenv("BROWSER");
    g_auto(GStrv) commands = g_strsplit(chosen ? chosen : "", ":", 0);
    for (char **command = commands; *command; command++)
        if (start_command(*command, url))
            return true;
    bool has_desktop = g_getenv("DISPLAY") || g_getenv("WAYLAND_DISPLAY");
    if (has_desktop && (start_command("xdg-open", url) || start_command("sensible-browser", url)))
        return true;
    return fail(error, "found no browser; open %s yourself, or set BROWSER", url);
}

bool open_in_viewer(const struct report *report, const char *bytes, size_t size, GError **error)
{
    g_autofree char *pattern = g_strconcat("nprof-XXXXXX", report->file_suffix, NULL), *name = NULL;
    int descriptor = g_file_open_tmp(pattern, &name, error);
    if (descriptor < 0)
        return false;
    close(descriptor);
    /* The file stays, since the viewer reads it after we are gone. */
    g_autofree char *path = g_canonicalize_filename(name, NULL);
    if (!g_file_set_contents_full(path, bytes, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600, error))
        return false;
    if (g_str_equal(report->viewer, VIEWER_BROWSER)) {
        g_autofree char *url = g_filename_to_uri(path, NULL, error);
        if (!url || !open_in_browser(url, error))
            return false;
    } else if (!start_command(report->viewer, path)) {
        return fail(error, "cannot start %s; install it, or open %s yourself", report->viewer,
                    path);
    }
    warn_user("opened %s", path);
    return true;
}
