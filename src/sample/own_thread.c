#include "sample/own_thread.h"

#include "base/events.h"
#include "base/file.h"
#include "base/libc/next.h"
#include "base/message.h"
#include "base/text.h"
#include "python/fork_warning.h"
#include "record/recording.h"
#include "sample/libc_locks.h"
#include "sample/thread_life.h"

#include <errno.h>
#include <linux/futex.h>
#include <semaphore.h>
#include <sys/resource.h>

/* Under a debugger, a thread that has ended may stay for good. */
#define LONGEST_EXIT (100 * MILLISECOND)
#define EXIT_CHECK_INTERVAL (50 * MICROSECOND)

/* Beyond the default size; a whole number of pages on every system. */
enum {
    EXTRA_STACK_SIZE = 64 * 1024
};

/* Not a struct lock: its holder must take glibc's signals, or a setuid elsewhere would hang. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct own_thread *all;
static atomic_size_t running;
static sem_t started;
static THREAD_LOCAL struct own_thread *calling_thread;

/* One more than the highest descriptor that the calling thread can have open. */
static uint64_t descriptor_table_size(void)
{
    char status[1024] = "";
    const char *field = "FDSize:\t";
    thread_file_read(current_thread_id(), "status", status, sizeof status);
    const char *digits = strstr(status, field);
    uint64_t size;
    if (digits && (digits += strlen(field), text_read_number(&digits, 10, &size)))
        return size;
    struct rlimit limit = {0};
    system_call(SYS_prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);
    return limit.rlim_max;
}

static bool take_empty_descriptor_table(void)
{
    if (system_call(SYS_close_range, 0, ~0U, CLOSE_RANGE_UNSHARE) == 0)
        return true;
    /* Before Linux 5.9. Many seccomp filters kill for unshare, and we may not have seen one. */
    if (system_call(SYS_prctl, PR_GET_SECCOMP) != 0 || system_call(SYS_unshare, CLONE_FILES) != 0)
        return false;
    /* As after a fork, closing these copies releases none of the host's locks. */
    for (uint64_t number = descriptor_table_size(); number > 0; number--)
        system_call(SYS_close, number - 1);
    return true;
}

static void *run(void *argument)
{
    struct own_thread *thread = calling_thread = argument;
    thread->id = current_thread_id();
    system_call(SYS_prctl, PR_SET_NAME, thread->name);
    if (thread->wants_own_descriptors) {
        thread->has_own_descriptors = take_empty_descriptor_table();
        recordings_leave_writing_to_others = true;
    }
    thread_life_announce_own();
    if (thread->prepare)
        thread->prepare();
    running++;
    sem_post(&started);
    thread->run();
    running--;
    thread->is_in_run = false;
    system_call(SYS_futex, &thread->is_in_run, FUTEX_WAKE_PRIVATE, 1);
    return NULL;
}

/* In the child of a fork, glibc offers new threads the stacks of the parent's, the best fit first.
 * The host may still read those of its own threads, or join them, since a handle points into the
 * stack. With a size of their own, our threads get back the stacks that were ours. */
static int create(pthread_t *handle, struct own_thread *thread)
{
    static size_t stack_size;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    if (!stack_size && pthread_attr_getstacksize(&attributes, &stack_size) == 0)
        stack_size += EXTRA_STACK_SIZE;
    pthread_attr_setstacksize(&attributes, stack_size);
    int error = NEXT(pthread_create)(handle, &attributes, run, thread);
    pthread_attr_destroy(&attributes);
    return error;
}

static int start(struct own_thread *thread)
{
    if (system_call_is_refused[SYS_clone])
        return EPERM;
    if (!thread->is_listed) {
        thread->is_listed = true;
        thread->next = all;
        all = thread;
    }
    thread->must_end = false;
    thread->is_in_run = true;
    pthread_t handle;
    sem_init(&started, 0, 0);
    signal_set mask = signal_mask_change(SIG_SETMASK, ALL_SIGNALS & ~GLIBC_SIGNALS);
    libc_flags were_off = libc_locks_that_are_off();
    int error = create(&handle, thread);
    while (!error && sem_wait(&started) != 0)
        ;
    if (!error)
        pthread_detach(handle);
    if (thread->takes_no_libc_lock)
        libc_locks_turn_off(were_off);
    signal_mask_restore(&mask);
    thread->was_started = !error;
    return error;
}

void own_thread_await(const struct own_thread *thread)
{
    for (int64_t waited = 0; waited < LONGEST_EXIT; waited += EXIT_CHECK_INTERVAL) {
        if (system_call(SYS_tgkill, current_process_id(), thread->id, 0) != 0)
            break;
        struct timespec moment = time_to_timespec(EXIT_CHECK_INTERVAL);
        system_call(SYS_ppoll, NULL, 0, &moment);
    }
}

static void stop(struct own_thread *thread)
{
    if (!thread->was_started)
        return;
    own_thread_dismiss(thread);
    while (thread->is_in_run)
        system_call(SYS_futex, &thread->is_in_run, FUTEX_WAIT_PRIVATE, true);
    thread->was_started = false;
    own_thread_await(thread); /* the kernel counts it for a moment longer */
    if (thread->after_stop)
        thread->after_stop();
}

struct guard {
    bool is_held;
    int saved_errno, cancellation;
};

/* One of our threads gives up once it is dismissed: the holder may be waiting for it to end. */
static struct guard lock_mutex(void)
{
    struct guard guard = {.saved_errno = errno};
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &guard.cancellation);
    struct own_thread *caller = calling_thread;
    do
        guard.is_held = (caller ? pthread_mutex_trylock(&mutex) : pthread_mutex_lock(&mutex)) == 0;
    while (!guard.is_held && caller && own_thread_sleep(caller, MILLISECOND));
    return guard;
}

static void unlock_mutex(const struct guard *guard)
{
    if (guard->is_held)
        pthread_mutex_unlock(&mutex);
    pthread_setcancelstate(guard->cancellation, NULL);
    errno = guard->saved_errno;
}

#define HOLD_MUTEX(guard)                                                                          \
    __attribute__((cleanup(unlock_mutex), unused)) struct guard guard = lock_mutex()

void own_threads_spare_libc_locks(void)
{
    libc_locks_prepare(&running);
}

int own_thread_start(struct own_thread *thread)
{
    thread_life_init();
    python_discount_threads(&running);
    HOLD_MUTEX(guard);
    if (!guard.is_held)
        return EAGAIN;
    stop(thread);
    return start(thread);
}

void own_thread_stop(struct own_thread *thread)
{
    HOLD_MUTEX(guard);
    if (!guard.is_held)
        return;
    thread->is_paused = false;
    stop(thread);
}

void own_thread_dismiss(struct own_thread *thread)
{
    thread->must_end = true;
    system_call(SYS_futex, &thread->must_end, FUTEX_WAKE_PRIVATE, 1);
    if (thread->wake)
        thread->wake();
}

bool own_thread_is_calling(void)
{
    return calling_thread;
}

bool own_thread_sleep(struct own_thread *thread, int64_t time)
{
    struct timespec timeout = time_to_timespec(time);
    system_call(SYS_futex, &thread->must_end, FUTEX_WAIT_PRIVATE, false, &timeout);
    return !thread->must_end;
}

static bool host_has_ended(void)
{
    char byte;
    struct stat tasks;
    size_t ours = running;
    /* A main thread that has ended stays in /proc, with no working directory. */
    if (system_call(SYS_readlinkat, AT_FDCWD, "/proc/self/cwd", &byte, 1) != -ENOENT)
        return false;
    if (path_status("/proc/self/task", &tasks))
        return task_directory_threads(&tasks) == 1 + ours && ours == running;
    return thread_life_main_has_ended && threads_count() == ours;
}

void own_threads_exit_if_alone(void)
{
    static atomic_bool is_exiting;
    if (host_has_ended() && !atomic_exchange(&is_exiting, true)) {
        signal_mask_change(SIG_SETMASK, 0);
        exit(0);
    }
}

void own_threads_pause(void)
{
    HOLD_MUTEX(guard);
    for (struct own_thread *thread = all; thread; thread = thread->next) {
        thread->is_paused |= thread->was_started && !thread->must_end;
        stop(thread);
    }
}

void own_threads_resume(void)
{
    HOLD_MUTEX(guard);
    for (struct own_thread *thread = all; thread; thread = thread->next) {
        int error = thread->is_paused && !thread->was_started ? start(thread) : 0;
        if (error)
            message("cannot start the thread ", thread->name, " again: ", error_text(error));
        thread->is_paused = false;
    }
}

static void after_fork(void)
{
    mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    running = 0;
    for (struct own_thread *thread = all; thread; thread = thread->next)
        thread->was_started = thread->is_paused = false;
}

ON_PROCESS_EVENTS(.after_fork = after_fork, .pause_threads = own_threads_pause);
