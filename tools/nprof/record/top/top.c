#include "record/top/top.h"

#include "record/attach/ending.h"
#include "record/top/feed.h"
#include "record/top/screen.h"
#include "record/top/table.h"

#include <poll.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum {
    HEADING_LINE = 2,
    PRINTED_LINES = 23,
    /* Percentages cover this many rounds: one has only 100 samples for each processor. */
    RECENT_ROUNDS = 3
};

static const char KEYS[] =
    "s or 1-4: sort   t: threads   o: own code   r: reset   space: pause   q: quit";

struct session {
    struct table table;
    Totals *rounds[RECENT_ROUNDS + 1]; /* the newest first */
    Totals *base;
    struct screen screen;
    bool has_screen, is_done;
};

static void add_round(struct session *session, Totals *totals)
{
    g_clear_pointer(&session->rounds[RECENT_ROUNDS], totals_release);
    for (int i = RECENT_ROUNDS; i > 0; i--)
        session->rounds[i] = session->rounds[i - 1];
    session->rounds[0] = g_atomic_rc_box_acquire(totals);
}

static void show(struct session *session)
{
    session->table.now = session->rounds[0];
    session->table.recent = session->rounds[RECENT_ROUNDS];
    session->table.base = session->base;
    g_autoptr(GPtrArray) lines =
        table_lines(&session->table, session->has_screen ? screen_height() - 1 : PRINTED_LINES);
    if (session->has_screen) {
        screen_draw(lines, HEADING_LINE, KEYS);
        return;
    }
    for (guint i = 0; i < lines->len; i++)
        puts(lines->pdata[i]);
    session->is_done |= putchar('\n') == EOF || fflush(stdout) != 0;
}

static void take_key(struct session *session)
{
    struct table *table = &session->table;
    char key = 'q'; /* if the terminal is gone */
    if (read(STDIN_FILENO, &key, 1) > 0)
        key = g_ascii_tolower(key);
    if (key >= '1' && key < '1' + COLUMNS)
        table->order = key - '1';
    else if (key == 's')
        table->order = (table->order + 1) % COLUMNS;
    table->by_thread ^= key == 't';
    table->own_code ^= key == 'o';
    table->is_paused ^= key == ' ';
    session->is_done |= key == 'q';
    if (key == 'r' && session->rounds[0]) {
        g_clear_pointer(&session->base, totals_release);
        session->base = g_atomic_rc_box_acquire(session->rounds[0]);
    }
}

static void take_signal(struct session *session, int signals)
{
    struct signalfd_siginfo signal;
    if (read(signals, &signal, sizeof signal) != sizeof signal || signal.ssi_signo == SIGWINCH)
        return;
    if (signal.ssi_signo != SIGTSTP) {
        session->is_done = true;
        return;
    }
    screen_close(&session->screen);
    raise(SIGSTOP);
    screen_open(&session->screen);
}

static void run(struct session *session, Feed *feed, int signals, int64_t deadline, GError **error)
{
    struct pollfd sources[] = {
        {feed_descriptor(feed), .events = POLLIN},
        {signals, .events = POLLIN},
        {session->has_screen && session->screen.has_keys ? STDIN_FILENO : -1, .events = POLLIN},
    };
    while (!session->is_done && g_get_monotonic_time() < deadline) {
        if (session->has_screen)
            show(session);
        int64_t milliseconds = (deadline - g_get_monotonic_time()) / 1000 + 1;
        poll(sources, G_N_ELEMENTS(sources), (int)CLAMP(milliseconds, 0, INT_MAX));
        g_autoptr(Totals) totals = feed_take(feed, &session->is_done, error);
        if (totals && !session->table.is_paused)
            add_round(session, totals);
        if (totals && !session->has_screen)
            show(session);
        if (sources[1].revents)
            take_signal(session, signals);
        if (sources[2].revents)
            take_key(session);
    }
}

static char *make_title(const Attachment *attachment, const char *url)
{
    if (attachment)
        return g_strdup_printf("%s time of process %d: %s",
                               attachment->request.is_wall ? "Wall" : "CPU", attachment->id,
                               attachment->command);
    g_autoptr(GUri) parts = g_uri_parse(url, G_URI_FLAGS_ENCODED | G_URI_FLAGS_PARSE_RELAXED, NULL);
    return parts ? g_uri_to_string_partial(parts, G_URI_HIDE_USERINFO) : g_strdup("");
}

bool show_top(Attachment *attachment, const char *url, double seconds, bool own_code,
              GError **error)
{
    g_autofree char *title = make_title(attachment, url);
    struct session session = {.table = {.title = title, .own_code = own_code},
                              .has_screen = screen_is_usable()};
    sigset_t wanted = ending_signals();
    if (session.has_screen) {
        sigaddset(&wanted, SIGWINCH);
        sigaddset(&wanted, SIGTSTP);
        screen_open(&session.screen);
    }
    pthread_sigmask(SIG_BLOCK, &wanted, NULL);
    int signals = signalfd(-1, &wanted, SFD_CLOEXEC);
    Feed *feed = feed_start(attachment, url);
    g_autoptr(GError) failure = NULL;
    run(&session, feed, signals, ending_deadline(seconds), &failure);
    feed_end(feed);
    close(signals);
    /* The last table stays in view. */
    if (session.has_screen) {
        screen_close(&session.screen);
        session.has_screen = false;
        if (session.rounds[0])
            show(&session);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(session.rounds); i++)
        g_clear_pointer(&session.rounds[i], totals_release);
    g_clear_pointer(&session.base, totals_release);
    if (!failure)
        return true;
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}
