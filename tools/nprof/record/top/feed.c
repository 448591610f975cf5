#include "record/top/feed.h"

#include "load/fetch/fetch.h"
#include "profile/merge.h"
#include "read/read.h"

#include <sys/eventfd.h>
#include <unistd.h>

/* Counted, as a GAtomicRcBox, since the thread may outlive its user. */
struct feed {
    Attachment *attachment;
    const char *url;
    GThread *thread;
    int update_event;
    gint must_end;

    GMutex lock; /* for the rest */
    Totals *newest;
    bool has_ended;
    GError *error;
};

static void clear_feed(void *pointer)
{
    Feed *feed = pointer;
    close(feed->update_event);
    g_clear_pointer(&feed->newest, totals_release);
    g_clear_error(&feed->error);
}

static void publish(Feed *feed, Totals *totals)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&feed->lock);
    g_clear_pointer(&feed->newest, totals_release);
    feed->newest = g_atomic_rc_box_acquire(totals);
    eventfd_write(feed->update_event, 1);
}

static void follow_url(Feed *feed, GError **error)
{
    g_autoptr(Totals) totals = totals_new(NULL);
    while (!g_atomic_int_get(&feed->must_end)) {
        int64_t start = g_get_monotonic_time();
        g_autoptr(Profile) profile =
            fetch_unsaved(feed->url, &(struct fetch_options){1, .wants_names = true}, error);
        g_autoptr(Totals) earlier = totals;
        totals = totals_new(earlier);
        if (!profile || !totals_add(totals, profile, NULL, error))
            return;
        totals->elapsed += profile->duration > 0 ? profile->duration / 1000 : G_USEC_PER_SEC;
        publish(feed, totals);
        /* A server may answer at once. */
        g_usleep(MAX(start + G_USEC_PER_SEC - g_get_monotonic_time(), 0));
    }
}

/* Returns false if a file was caught as it changed. */
static bool add_members(Totals *totals, const GPtrArray *members, const char *sysroot)
{
    g_autoptr(Merger) merger = merger_new();
    totals->processes = 0;
    for (guint i = 0; i < members->len; i++) {
        struct member *member = members->pdata[i];
        member_read(member, ATTACH_TIME);
        if (!member->contents[ATTACH_TIME])
            continue;
        g_autoptr(Profile) profile =
            read_profile_bytes(member->contents[ATTACH_TIME], "a process's profile", NULL);
        g_clear_pointer(&member->contents[ATTACH_TIME], g_bytes_unref);
        if (!profile || !merger_add(merger, profile, NULL))
            return false;
        totals->processes++;
    }
    g_autoptr(Profile) sum = totals->processes ? merger_finish(merger) : NULL;
    return !sum || totals_add(totals, sum, sysroot, NULL);
}

static void follow_process(Feed *feed)
{
    Attachment *attachment = feed->attachment;
    g_autoptr(Totals) of_ended = totals_new(NULL);
    int64_t start = g_get_monotonic_time(), due = start + G_USEC_PER_SEC / 2;
    for (bool is_alive = true; is_alive && !g_atomic_int_get(&feed->must_end);) {
        g_usleep(ATTACHMENT_POLL_INTERVAL);
        is_alive = attachment_poll(attachment);
        int64_t now = g_get_monotonic_time();
        if (is_alive && now < due)
            continue;
        due = now + G_USEC_PER_SEC;
        add_members(of_ended, attachment->ended, attachment->sysroot);
        g_autoptr(Totals) totals = totals_new(of_ended);
        totals->elapsed = now - start;
        if (add_members(totals, attachment->members, attachment->sysroot))
            publish(feed, totals);
    }
    attachment_stop(attachment);
}

static void *run(void *argument)
{
    Feed *feed = argument;
    GError *error = NULL;
    if (feed->url)
        follow_url(feed, &error);
    else
        follow_process(feed);
    g_mutex_lock(&feed->lock);
    feed->error = error;
    feed->has_ended = true;
    eventfd_write(feed->update_event, 1);
    g_mutex_unlock(&feed->lock);
    g_atomic_rc_box_release_full(feed, clear_feed);
    return NULL;
}

Feed *feed_start(Attachment *attachment, const char *url)
{
    Feed *feed = g_atomic_rc_box_new(Feed);
    *feed = (Feed){attachment, url, .update_event = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    feed->thread = g_thread_new("feed", run, g_atomic_rc_box_acquire(feed));
    return feed;
}

int feed_descriptor(const Feed *feed)
{
    return feed->update_event;
}

Totals *feed_take(Feed *feed, bool *has_ended, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&feed->lock);
    eventfd_read(feed->update_event, &(eventfd_t){0});
    *has_ended = feed->has_ended;
    if (feed->error)
        g_propagate_error(error, g_steal_pointer(&feed->error));
    return g_steal_pointer(&feed->newest);
}

void feed_end(Feed *feed)
{
    g_atomic_int_set(&feed->must_end, true);
    if (feed->url)
        g_thread_unref(feed->thread);
    else
        g_thread_join(feed->thread);
    g_atomic_rc_box_release_full(feed, clear_feed);
}
