#include "record/dump/waits.h"

#include "format/lock_words.h"
#include "profile/locks.h"
#include "record/target/image_symbols.h"
#include "symbolize/python/stacks.h"
#include "transform/locks/variables.h"

#include <inttypes.h>
#include <sys/syscall.h>

/* A normal mutex may be unlocked by a thread that does not own it, so a cycle has to last. */
enum {
    SHORTEST_DEADLOCK_MICROSECONDS = 100 * 1000
};

static bool read_target(void *target, uint64_t address, void *into, size_t size)
{
    return target_read(target, address, into, size);
}

static struct awaited_lock find_lock(const Dump *dump, const struct lock_reader *reader,
                                     size_t index)
{
    const struct system_call *call = &dump_thread(dump, index)->call;
    const struct sample *sample = profile_sample(dump->profile, index);
    const struct image *code =
        sample->depth ? images_at(dump->images, sample->frames[0]->address) : NULL;
    if (call->number != SYS_futex || !code)
        return (struct awaited_lock){0};
    const struct function *leaf = outermost_function(sample->frames[0]);
    bool is_glibcs = image_is_libc(code) && !(leaf && g_str_equal(leaf->name, "syscall"));
    struct awaited_lock lock = lock_of_futex(reader, call->arguments, is_glibcs);
    /* Nothing else in the interpreter's own data is waited for with a time limit. */
    if (dump->python && is_glibcs && lock.is_timed &&
        images_at(dump->images, call->arguments[0]) == images_defining(dump->images, "_PyRuntime"))
        lock = (struct awaited_lock){.type = LOCK_GIL};
    return lock;
}

static const struct dumped_thread *find_owner(const Dump *dump, const struct lock_reader *reader,
                                              const struct awaited_lock *lock)
{
    pid_t owner = lock_owner(reader, lock);
    for (size_t index = 0; index < dump->threads->len; index++) {
        const struct dumped_thread *thread = dump_thread(dump, index);
        if (lock->type == LOCK_GIL ? thread->has_gil : thread->inner_id == owner)
            return thread;
    }
    return NULL;
}

static const char *name_lock(Dump *dump, const struct awaited_lock *lock)
{
    if (lock->type == LOCK_GIL)
        return "the " LOCK_NAME_GIL;
    /* The image may end before the part of its data that is not in the file. */
    g_autofree char *name = NULL;
    for (guint i = dump->images->len; !name && i-- > 0;) {
        const struct image *image = dump->images->pdata[i];
        if (image->start <= lock->address) {
            name = name_variable_at(image->file, NULL, lock->address - image->bias);
            break;
        }
    }
    if (!name)
        name = g_strdup_printf("the lock at 0x%" PRIx64, lock->address);
    return profile_intern(dump->profile, name);
}

static bool is_in_cycle(const Dump *dump, const struct dumped_thread *thread,
                        const struct awaited_lock *locks, const bool *has_stayed)
{
    const struct dumped_thread *each = thread;
    for (size_t steps = 0; each->blocker && steps < dump->threads->len; steps++) {
        size_t index = each - dump_thread(dump, 0);
        bool is_gil = locks[index].type == LOCK_GIL;
        /* A thread that waits for the GIL wakes often, and cannot leave while the holder stays. */
        if (locks[index].is_timed || (is_gil && each->blocker == each) ||
            (has_stayed && !is_gil && !has_stayed[index]))
            return false;
        if ((each = each->blocker) == thread)
            return true;
    }
    return false;
}

/* Threads are read one after another, so a cycle may never have existed at one moment. */
static void confirm_deadlocks(Dump *dump, const struct lock_reader *reader,
                              const struct awaited_lock *locks)
{
    size_t count = dump->threads->len;
    g_autofree struct thread_look *looks = g_new0(struct thread_look, count);
    g_autofree bool *has_stayed = g_new0(bool, count);
    for (size_t index = 0; index < count; index++)
        if (dump_thread(dump, index)->is_deadlocked)
            looks[index] = look_at_thread(dump_thread(dump, index)->id);
    g_usleep(SHORTEST_DEADLOCK_MICROSECONDS);
    target_drop_cache(dump->target);
    for (size_t index = 0; index < count; index++) {
        const struct dumped_thread *thread = dump_thread(dump, index);
        has_stayed[index] = looks[index].is_still &&
                            looks[index].call.arguments[0] == thread->call.arguments[0] &&
                            find_owner(dump, reader, &locks[index]) == thread->blocker &&
                            thread_has_stayed(&looks[index]);
    }
    for (size_t index = 0; index < count; index++)
        dump_thread(dump, index)->is_deadlocked =
            is_in_cycle(dump, dump_thread(dump, index), locks, has_stayed);
}

void find_waits(Dump *dump)
{
    /* getrandom came in the same release as the present rwlocks. */
    const struct image *libc =
        images_named(dump->images, "libc.so") ?: images_named(dump->images, "libc-");
    struct lock_reader reader = {read_target, dump->target,
                                 libc && !image_export(libc, "getrandom")};
    size_t count = dump->threads->len;
    g_autofree struct awaited_lock *locks = g_new(struct awaited_lock, count);
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    target_drop_cache(dump->target);
    for (size_t index = 0; index < count; index++) {
        struct dumped_thread *thread = dump_thread(dump, index);
        const struct awaited_lock *lock = &locks[index];
        locks[index] = find_lock(dump, &reader, index);
        if (lock->type != LOCK_MUTEX && lock->type != LOCK_RWLOCK &&
            lock->type != LOCK_OLD_RWLOCK && lock->type != LOCK_GIL)
            continue;
        void *key = GSIZE_TO_POINTER(lock->address);
        if (!g_hash_table_contains(names, key))
            g_hash_table_insert(names, key, (char *)name_lock(dump, lock));
        thread->lock = g_hash_table_lookup(names, key);
        thread->blocker = find_owner(dump, &reader, lock);
    }
    bool has_cycle = false;
    for (size_t index = 0; index < count; index++)
        has_cycle |= dump_thread(dump, index)->is_deadlocked =
            is_in_cycle(dump, dump_thread(dump, index), locks, NULL);
    if (has_cycle)
        confirm_deadlocks(dump, &reader, locks);
    /* It may have got the lock since its stack was read. */
    for (size_t index = 0; index < count; index++) {
        struct dumped_thread *thread = dump_thread(dump, index);
        if (thread->blocker == thread && !thread->is_deadlocked)
            thread->blocker = NULL;
    }
}
