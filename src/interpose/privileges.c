/* The calls after which a process may no longer be able to create its files, or map memory. */
#include "base/libc/next.h"
#include "base/memory.h"
#include "base/process.h"
#include "process/lifecycle.h"
#include "sample/libc_locks.h"
#include "sample/sampler.h"

EXPORT int setuid(uid_t user)
{
    lifecycle_before_losing_rights(user);
    return IN_EVERY_THREAD(NEXT(setuid)(user));
}

EXPORT int seteuid(uid_t effective)
{
    lifecycle_before_losing_rights(effective);
    return IN_EVERY_THREAD(NEXT(seteuid)(effective));
}

EXPORT int setreuid(uid_t real, uid_t effective)
{
    lifecycle_before_losing_rights(effective);
    return IN_EVERY_THREAD(NEXT(setreuid)(real, effective));
}

EXPORT int setresuid(uid_t real, uid_t effective, uid_t saved)
{
    lifecycle_before_losing_rights(effective);
    return IN_EVERY_THREAD(NEXT(setresuid)(real, effective, saved));
}

EXPORT int chroot(const char *path)
{
    lifecycle_before_losing_rights(SAME_USER);
    return NEXT(chroot)(path);
}

/* Its memory for sampling is otherwise mapped at its first sample. */
static void equip_thread(struct thread *thread)
{
    BLOCK_SIGNALS(saved);
    HOLD(&thread->lock);
    (void)THREAD_MEMORY(thread->workspace, 1, MEMORY_TO_SAMPLE);
}

/* A first write needs a little memory, and a descriptor: the spare one is just under the usual
 * limit. */
static void expect_limit(int resource, const rlim64_t *limit)
{
    enum {
        DESCRIPTORS_NEEDED = 1024
    };
    bool is_memory = resource == RLIMIT_AS || resource == RLIMIT_DATA;
    if (!(is_memory || resource == RLIMIT_NOFILE) || !process_is_ours() ||
        !memory_is_readable((uintptr_t)limit) ||
        *limit >= (is_memory ? RLIM64_INFINITY : DESCRIPTORS_NEEDED))
        return;
    lifecycle_before_losing_rights(SAME_USER);
    if (is_memory && thread_current)
        equip_thread(thread_current);
}

#define DEFINE_LIMIT_SETTERS(suffix)                                                               \
    EXPORT int setrlimit##suffix(__rlimit_resource_t resource, const struct rlimit##suffix *limit) \
    {                                                                                              \
        expect_limit(resource, (const rlim64_t *)limit);                                           \
        return NEXT(setrlimit##suffix)(resource, limit);                                           \
    }                                                                                              \
    EXPORT int prlimit##suffix(pid_t process, enum __rlimit_resource resource,                     \
                               const struct rlimit##suffix *limit,                                 \
                               struct rlimit##suffix *previous)                                    \
    {                                                                                              \
        expect_limit(resource, (const rlim64_t *)limit);                                           \
        return NEXT(prlimit##suffix)(process, resource, limit, previous);                          \
    }

DEFINE_LIMIT_SETTERS()
DEFINE_LIMIT_SETTERS(64)
