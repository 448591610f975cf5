#include "record/attach/inject/search.h"

#include "profile/diagnostics.h"
#include "record/attach/inject/filters.h"
#include "record/attach/inject/safe_place.h"
#include "record/attach/inject/visit.h"
#include "record/target/rights.h"
#include "record/target/unwinder.h"

#include <unistd.h>

enum {
    /* Microseconds. A try holds a running thread for a tenth of this. */
    BETWEEN_TRIES = 1000,
    TRIES_AFTER_WATCH = 32
};

/* The order in which threads are tried. */
enum preference {
    RESUMING, /* even if nprof is killed while it holds the thread, its call goes on exactly */
    WAITING,
    RUNNING,
    PREFERENCES
};

struct search {
    Target *target;
    GPtrArray *images;
    Unwinder *unwinder;
    Places *places;
    struct remote_stack stack;
    struct visit visit;
    char *obstacle;       /* the latest, to follow "its threads were" */
    char *filter;         /* as from filter_obstacle */
    GHashTable *filtered; /* the ids of threads that have one */
    int refusal;          /* the errno of one */
};

static bool is_over(const struct search *search)
{
    return search->visit.control >= 0 || search->visit.error || search->refusal;
}

static void note_obstacle(struct search *search, char *text)
{
    g_free(search->obstacle);
    search->obstacle = text;
}

static void try_here(struct stopped_thread *thread, void *argument)
{
    struct search *search = argument;
    if (thread->is_job_stopped)
        return;
    unwind_stopped(search->unwinder, &thread->registers, &search->stack);
    struct verdict verdict =
        judge_place(search->places, &search->stack, &thread->call, thread->was_waiting);
    if (verdict.may_hold_loader && !verdict.obstacle && !search->visit.plan->create_thread)
        verdict.obstacle = "perhaps inside the loader";
    if (verdict.obstacle) {
        note_obstacle(search, g_strdup(verdict.obstacle));
        return;
    }
    char *filter = filter_obstacle(thread->id);
    if (filter) {
        g_free(search->filter);
        search->filter = filter;
        g_hash_table_add(search->filtered, GINT_TO_POINTER(thread->id));
        return;
    }
    g_autofree char *status = proc_read(thread->id, "status");
    search->visit.is_only_thread = proc_number(status, "Threads", 10) == 1;
    search->visit.waits_for_library = search->visit.is_only_thread && !verdict.may_hold_loader;
    visit_stub(thread, &search->visit);
}

static void stop_and_try(struct search *search, const struct thread_look *look)
{
    if (with_stopped_thread(search->target, look, try_here, search) == STOP_REFUSED)
        search->refusal = errno;
}

static bool may_stop_still(struct search *search, const struct thread_look *look)
{
    const char *call = call_kind_of(look->call.number)->name;
    if (look->state == 'T' || look->state == 't') {
        note_obstacle(search, g_strdup(look->state == 'T' ? "stopped" : "stopped by a debugger"));
        return false;
    }
    if (!stop_is_harmless(search->target, search->images, look)) {
        note_obstacle(search, g_strdup_printf("waiting in %s, which a stop would disturb",
                                              call ?: "the kernel"));
        return false;
    }
    /* Most unfit places can be told without a stop. */
    target_drop_cache(search->target);
    unwind_still(search->unwinder, look, &search->stack);
    const char *obstacle =
        search->stack.cut ? NULL
                          : judge_place(search->places, &search->stack, &look->call, true).obstacle;
    if (obstacle)
        note_obstacle(search, g_strdup(obstacle));
    return !obstacle;
}

static void try_running(struct search *search, struct thread_look *look)
{
    if (!running_thread_may_stop(search->target, look))
        return;
    for (int try = 0; try < TRIES_AFTER_WATCH && !look->is_still && look->state; try++) {
        stop_and_try(search, look);
        if (is_over(search) || g_hash_table_contains(search->filtered, GINT_TO_POINTER(look->id)))
            return;
        g_usleep(g_random_int_range(BETWEEN_TRIES / 2, BETWEEN_TRIES * 3 / 2));
        *look = look_at_thread(look->id);
    }
}

/* Some of the library's own threads have descriptors of their own. */
static bool is_candidate(const struct search *search, pid_t id)
{
    g_autofree char *name = proc_read(id, "comm");
    return !g_str_has_prefix(name, "nprof-") && !g_str_has_prefix(name, "iou-") &&
           !g_hash_table_contains(search->filtered, GINT_TO_POINTER(id));
}

/* The main thread comes last: while it is held, a signal for the process goes to another, and does
 * not wake it. Returns false if there is no thread to try. */
static bool try_threads(struct search *search, int64_t deadline)
{
    g_autoptr(GArray) ids = target_threads(search->target);
    bool has_candidate = false;
    for (int preference = 0; preference < PREFERENCES; preference++) {
        for (guint i = 1; i <= ids->len && !is_over(search); i++) {
            pid_t id = g_array_index(ids, pid_t, i % ids->len);
            if (!is_candidate(search, id))
                continue;
            has_candidate = true;
            struct thread_look look = look_at_thread(id);
            bool resumes = call_kind_of(look.call.number)->interruption == KERNEL_RESUMES;
            if (look.is_still && preference == (resumes ? RESUMING : WAITING) &&
                may_stop_still(search, &look))
                stop_and_try(search, &look);
            else if (look.state == 'R' && preference == RUNNING &&
                     g_get_monotonic_time() < deadline)
                try_running(search, &look);
        }
    }
    return has_candidate;
}

static struct injection conclude(struct search *search, GError **error)
{
    const struct visit *visit = &search->visit;
    pid_t id = search->target->id;
    g_autoptr(GArray) threads = target_threads(search->target);
    if (visit->control >= 0 && !visit->error)
        return (struct injection){INJECTED, visit->control,
                                  (uint32_t)g_bytes_get_size(visit->plan->library)};
    if (visit->control >= 0)
        close(visit->control);
    if (search->refusal || !threads->len) {
        fail_for_rights(search->target->live_thread, search->refusal, error);
        return (struct injection){.outcome = INJECT_REFUSED};
    }
    if (visit->error)
        fail(error, "process %d could not load the library: %s", id, g_strerror(visit->error));
    else if (search->filter)
        fail(error, "process %d %s", id, search->filter);
    else
        fail(error, "process %d had no safe place to load the library in time: its threads were %s",
             id, search->obstacle ?: "never free to stop");
    return (struct injection){.outcome =
                                  visit->error || search->filter ? INJECT_UNFIT : INJECT_LATER};
}

struct injection search_and_inject(Target *target, GPtrArray *images, const struct plan *plan,
                                   const struct attach_request *request, int64_t patience,
                                   GError **error)
{
    g_autoptr(Unwinder) unwinder = unwinder_new(target, images);
    g_autoptr(Places) places = places_new(target, images);
    g_autoptr(GHashTable) filtered = g_hash_table_new(NULL, NULL);
    g_autofree struct search *search = g_new(struct search, 1);
    *search = (struct search){target,
                              images,
                              unwinder,
                              places,
                              .visit = {plan, request, .control = -1},
                              .filtered = filtered};
    int64_t deadline = g_get_monotonic_time() + patience;
    while (try_threads(search, deadline) && !is_over(search) && g_get_monotonic_time() < deadline)
        g_usleep(BETWEEN_TRIES);
    struct injection injection = conclude(search, error);
    g_free(search->obstacle);
    g_free(search->filter);
    return injection;
}
