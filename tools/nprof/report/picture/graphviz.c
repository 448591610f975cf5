#include "report/picture/graphviz.h"

#include "profile/diagnostics.h"
#include "report/picture/short_name.h"

#include <errno.h>
#include <gio/gio.h>
#include <linux/memfd.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

/* In characters. Graphviz can repeat a message for every node. */
enum {
    MESSAGE_WIDTH = 300
};

/* Not a pipe: a `dot` that stopped reading would end us with SIGPIPE before we could say why. */
static int input_file(const GString *graph, GError **error)
{
    int file = (int)syscall(SYS_memfd_create, "graph.dot", MFD_CLOEXEC); /* glibc 2.17 lacks it */
    if (file >= 0 && pwrite(file, graph->str, graph->len, 0) == (ssize_t)graph->len)
        return file;
    fail(error, "cannot hand the graph to Graphviz: %s", g_strerror(errno));
    if (file >= 0)
        close(file);
    return -1;
}

/* We may have inherited SIGCHLD blocked or ignored. Where GLib has no pidfd, as in the portable
 * build, it would wait for ever for a blocked one. An ignored one loses the child's status. */
static void accept_sigchld(void)
{
    struct sigaction action;
    if (sigaction(SIGCHLD, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
        signal(SIGCHLD, SIG_DFL);
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    pthread_sigmask(SIG_UNBLOCK, &child, NULL);
}

static GSubprocess *start_dot(int input, const char *format, GError **error)
{
    accept_sigchld();
    g_autoptr(GSubprocessLauncher) launcher =
        g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_PIPE);
    g_subprocess_launcher_take_stdin_fd(launcher, input);
    g_autofree char *flag = g_strconcat("-T", format, NULL);
    g_autoptr(GError) cause = NULL;
    GSubprocess *process = g_subprocess_launcher_spawn(launcher, &cause, "dot", flag, NULL);
    if (g_error_matches(cause, G_SPAWN_ERROR, G_SPAWN_ERROR_NOENT))
        g_set_error(error, G_SPAWN_ERROR, G_SPAWN_ERROR_NOENT,
                    "drawing a call graph needs Graphviz, and its dot is not in PATH; install the "
                    "graphviz package, or use -flame, -top or -dot");
    else if (cause)
        fail(error, "cannot start Graphviz's dot: %s", cause->message);
    return process;
}

static void explain_failure(GSubprocess *process, GBytes *messages, const char *format,
                            GError **error)
{
    size_t size;
    const char *bytes = g_bytes_get_data(messages, &size);
    g_autofree char *text = g_strndup(size ? bytes : "", size);
    g_autofree char *said = elide_text(g_strstrip(g_strdelimit(text, "\n", ' ')), MESSAGE_WIDTH);
    g_autoptr(GError) ending = NULL;
    g_spawn_check_wait_status(g_subprocess_get_status(process), &ending);
    const char *cause = ending ? ending->message : "it wrote nothing";
    fail(error, "Graphviz's dot failed to draw the %s (%s); try a lower -nodecount, or -dot",
         format, *said ? said : cause);
}

GBytes *graphviz_render(const GString *graph, const char *format, GError **error)
{
    int input = input_file(graph, error);
    if (input < 0)
        return NULL;
    g_autoptr(GSubprocess) process = start_dot(input, format, error);
    g_autoptr(GBytes) picture = NULL;
    g_autoptr(GBytes) messages = NULL;
    if (!process || !g_subprocess_communicate(process, NULL, NULL, &picture, &messages, error))
        return NULL;
    if (g_subprocess_get_successful(process) && g_bytes_get_size(picture))
        return g_steal_pointer(&picture);
    explain_failure(process, messages, format, error);
    return NULL;
}
