#include "read/cpu/cpu_locks.h"

#include "format/profile_format.h"
#include "profile/locks.h"
#include "profile/timeline.h"
#include "read/cpu/causes.h"

#include <inttypes.h>
#include <math.h>

/* Threads that held a lock for less than this share have too few samples each, and are taken
 * together with the others of their name. */
static const double LEAST_SHARE_FOR_OWN_GROUP = 0.1;

/* The holders' observed time is scaled up to the waiters' time, but by no more than this. The rest
 * goes to [holder unknown]. */
static const double MAX_SCALE = 4;

enum {
    COLUMN_WALL = 1,
    COLUMN_BLOCKING,
    COLUMN_COUNT
};

struct lock {
    const char *name, *address;
    bool is_gil;
    double waited;     /* by its waiters */
    double seen;       /* time for which the wall clock saw it held */
    double attributed; /* the part of `waited` that its holders have got so far */
    GArray *waiters;   /* uint32_t: samples */
};

/* One observation of who held a lock. */
struct sighting {
    uint32_t sample;
    struct lock *lock;
    enum format_holder holder;
    bool is_running;
    double weight;
    struct holders *group;
};

/* Some threads that held one lock. Each array is for asleep, and then running. */
struct holders {
    double without_stack[2]; /* seen by the wall clock */
    double with_stack[2];    /* the weight of their samples */
};

struct cpu_locks {
    Profile *profile;
    struct lookup by_id, markers;
    GPtrArray *all;    /* struct lock */
    GArray *sightings; /* struct sighting */
};

static void free_lock(void *lock)
{
    g_array_unref(((struct lock *)lock)->waiters);
    g_free(lock);
}

CpuLocks *cpu_locks_new(Profile *profile)
{
    CpuLocks *locks = g_new0(CpuLocks, 1);
    locks->profile = profile;
    locks->all = g_ptr_array_new_with_free_func(free_lock);
    locks->sightings = g_array_new(false, false, sizeof(struct sighting));
    return locks;
}

void cpu_locks_free(CpuLocks *locks)
{
    lookup_deinit(&locks->by_id);
    lookup_deinit(&locks->markers);
    g_ptr_array_unref(locks->all);
    g_array_unref(locks->sightings);
    g_free(locks);
}

void cpu_locks_define(CpuLocks *locks, const struct words *note, const char *path)
{
    uint64_t kind = FIELD(note, format_lock, kind), address = FIELD(note, format_lock, address);
    g_autofree char *file = g_path_get_basename(path);
    g_autofree char *text = !address ? g_strdup(ADDRESS_OF_MANY_LOCKS)
                            : *path  ? g_strdup_printf("%s+0x%" PRIx64, file, address)
                                     : g_strdup_printf("0x%" PRIx64, address);
    struct lock *lock = g_new(struct lock, 1);
    *lock = (struct lock){
        .name = kind == FORMAT_LOCK_GIL       ? LOCK_NAME_GIL
                : kind == FORMAT_LOCK_CERTAIN ? UNNAMED_LOCK
                : kind == FORMAT_LOCK_LIKELY  ? UNNAMED_LIKELY_LOCK
                                              : UNNAMED_POSSIBLE_LOCK,
        .address = kind == FORMAT_LOCK_GIL ? NULL : profile_intern(locks->profile, text),
        .is_gil = kind == FORMAT_LOCK_GIL,
        .waiters = g_array_new(false, false, sizeof(uint32_t)),
    };
    g_ptr_array_add(locks->all, lock);
    *lookup_number(&locks->by_id, FIELD(note, format_lock, id)) = lock;
}

static struct lock *lock_of(CpuLocks *locks, uint64_t flags)
{
    uint64_t id = flags >> FORMAT_LOCK_SHIFT;
    return id ? *lookup_number(&locks->by_id, id) : NULL;
}

static struct location *marker(CpuLocks *locks, const char *name)
{
    void **place = lookup_number(&locks->markers, (uintptr_t)name);
    if (!*place)
        *place = add_marker_location(locks->profile, name);
    return *place;
}

static const char UNKNOWN_HOLDER[] = "[holder unknown]";

void cpu_locks_begin_sample(CpuLocks *locks, uint64_t flags, const struct words *blocking,
                            StackBuilder *stack)
{
    const struct lock *lock = lock_of(locks, flags);
    uint64_t holder = FIELD(blocking, format_blocking, holder);
    const char *name = !blocking->count ? (lock && lock->is_gil ? "[waiting for GIL]" : NULL)
                       : holder == FORMAT_HOLDER_STACK  ? NULL
                       : holder == FORMAT_HOLDER_THREAD ? "[holder not sampled]"
                       : holder == FORMAT_HOLDER_NONE   ? "[lock handover]"
                                                        : UNKNOWN_HOLDER;
    if (name)
        stack_builder_push(stack, marker(locks, name));
}

static void label_with_lock(Profile *profile, struct sample *sample, const struct lock *lock)
{
    sample_set_label(profile, sample, LABEL_LOCK, lock->name);
    sample_set_label(profile, sample, LABEL_LOCK_ADDRESS, lock->address);
}

/* A running thread's own samples only say where it held the lock. */
static bool is_from_wall_clock(const struct sighting *sighting)
{
    return sighting->holder != FORMAT_HOLDER_STACK || !sighting->is_running;
}

static void add_sighting(CpuLocks *locks, struct lock *lock, uint8_t state,
                         const struct words *note)
{
    Profile *profile = locks->profile;
    struct sighting sighting = {
        .sample = profile->samples->len - 1,
        .lock = lock,
        .holder = (uint8_t)FIELD(note, format_blocking, holder),
        .is_running = state == FORMAT_STATE_RUNNING,
        .weight = (double)FIELD(note, format_blocking, count) * (double)profile->period,
    };
    g_array_append_val(locks->sightings, sighting);
    if (is_from_wall_clock(&sighting))
        lock->seen += sighting.weight;
    struct sample *sample = profile_sample(profile, sighting.sample);
    if (sighting.holder != FORMAT_HOLDER_STACK && sighting.holder != FORMAT_HOLDER_THREAD)
        sample_set_label(profile, sample, LABEL_STATE, NULL);
    if (!FIELD(note, format_blocking, next_thread_id))
        return;
    g_autofree char *text =
        g_strdup_printf("%" PRIu64 " waits for %" PRIu64, FIELD(note, format_blocking, thread_id),
                        FIELD(note, format_blocking, next_thread_id));
    sample_set_label(profile, sample, LABEL_DEADLOCK, text);
}

void cpu_locks_end_sample(CpuLocks *locks, uint64_t flags, const struct words *blocking)
{
    Profile *profile = locks->profile;
    uint32_t index = profile->samples->len - 1;
    struct sample *sample = profile_sample(profile, index);
    struct lock *lock = lock_of(locks, flags);
    uint8_t state = flags;
    if (flags >> FORMAT_GIL_SHIFT & 1)
        sample_set_label(profile, sample, LABEL_GIL, "held");
    /* A thread that has been woken no longer waits for the lock. */
    if (!lock || (!blocking->count && state != FORMAT_STATE_WAITING))
        return;
    label_with_lock(profile, sample, lock);
    if (blocking->count) {
        add_sighting(locks, lock, state, blocking);
    } else {
        lock->waited += (double)sample->values[COLUMN_WALL];
        g_array_append_val(lock->waiters, index);
    }
}

static uint64_t thread_key(const CpuLocks *locks, const struct sighting *sighting, bool by_name)
{
    const struct sample *sample = profile_sample(locks->profile, sighting->sample);
    const struct label *id = label_set_find(sample->labels, LABEL_THREAD_ID);
    uint64_t hash =
        hash_pointer(hash_pointer(0, sighting->lock), sample_label_text(sample, LABEL_THREAD));
    return hash_word(hash, id && !by_name ? id->number : 0);
}

static void *find_or_make(CpuLocks *locks, struct lookup *table, uint64_t key, size_t size)
{
    void **place = lookup_number(table, key);
    return *place ?: (*place = profile_allocate(locks->profile, size));
}

static void group_sightings(CpuLocks *locks)
{
    struct sighting *first = (struct sighting *)locks->sightings->data;
    struct lookup seen = {0}, groups = {0};
    for (struct sighting *each = first; each < first + locks->sightings->len; each++)
        *(double *)find_or_make(locks, &seen, thread_key(locks, each, false), sizeof(double)) +=
            is_from_wall_clock(each) ? each->weight : 0;
    for (struct sighting *each = first; each < first + locks->sightings->len; each++) {
        double part = *(double *)*lookup_number(&seen, thread_key(locks, each, false));
        bool by_name = part < LEAST_SHARE_FOR_OWN_GROUP * each->lock->seen;
        each->group =
            find_or_make(locks, &groups, thread_key(locks, each, by_name), sizeof *each->group);
        if (each->holder == FORMAT_HOLDER_STACK)
            each->group->with_stack[each->is_running] += each->weight;
        else if (each->holder == FORMAT_HOLDER_THREAD)
            each->group->without_stack[each->is_running] += each->weight;
    }
    lookup_deinit(&seen);
    lookup_deinit(&groups);
}

/* A holder that has woken counts as running before it has run, so time in a state that has no
 * stacks goes to those of the other. */
static double weight_of(const struct sighting *sighting)
{
    const struct holders *group = sighting->group;
    bool state = sighting->is_running;
    if (sighting->holder == FORMAT_HOLDER_THREAD && group->with_stack[0] + group->with_stack[1] > 0)
        return 0;
    if (sighting->holder != FORMAT_HOLDER_STACK)
        return sighting->weight;
    double without_stack = group->without_stack[state] +
                           (group->with_stack[!state] > 0 ? 0 : group->without_stack[!state]);
    return sighting->weight *
           (is_from_wall_clock(sighting) + without_stack / group->with_stack[state]);
}

/* Takes a part of the lock's waiting time, and rounds it so that the parts add up. */
static int64_t attribute(struct lock *lock, double part)
{
    double before = lock->attributed;
    lock->attributed = MIN(lock->attributed + part, lock->waited);
    const double most = (double)TIMELINE_MAX_TIME; /* a damaged file may have more */
    return llround(MIN(lock->attributed, most)) - llround(MIN(before, most));
}

static void attribute_rest_to_unknown(CpuLocks *locks, struct lock *lock)
{
    Profile *profile = locks->profile;
    int64_t values[COLUMN_COUNT] = {[COLUMN_BLOCKING] = attribute(lock, lock->waited)};
    if (!values[COLUMN_BLOCKING])
        return;
    struct location *frame = marker(locks, UNKNOWN_HOLDER);
    profile_add_sample(profile, &frame, 1, NULL, values);
    struct sample *sample = profile_sample(profile, profile->samples->len - 1);
    label_with_lock(profile, sample, lock);
    for (size_t index = 0; index < lock->waiters->len; index++) {
        const struct sample *waiter =
            profile_sample(profile, g_array_index(lock->waiters, uint32_t, index));
        for (struct event_cursor at = events_of(waiter); event_next(&at);)
            timeline_add_event(profile->timeline, sample,
                               (struct event){at.event.time, at.event.length, at.event.value, 0});
    }
}

void cpu_locks_finish(CpuLocks *locks)
{
    Profile *profile = locks->profile;
    if (!locks->all->len)
        return;
    group_sightings(locks);
    for (size_t index = 0; index < locks->sightings->len; index++) {
        const struct sighting *each = &g_array_index(locks->sightings, struct sighting, index);
        double scale = each->lock->seen > 0 ? each->lock->waited / each->lock->seen : 0;
        profile_sample(profile, each->sample)->values[COLUMN_BLOCKING] =
            attribute(each->lock, weight_of(each) * MIN(scale, MAX_SCALE));
    }
    for (size_t index = 0; index < locks->all->len; index++)
        attribute_rest_to_unknown(locks, locks->all->pdata[index]);
    size_t kept = 0;
    for (size_t index = 0; index < profile->samples->len; index++) {
        const struct sample *sample = profile_sample(profile, index);
        if (sample->values[0] || sample->values[COLUMN_BLOCKING])
            *profile_sample(profile, kept++) = *sample;
    }
    g_array_set_size(profile->samples, kept);
}
