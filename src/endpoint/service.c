/* What NPROF_ENABLE and NPROF_LISTEN ask for. One thread rotates files and serves requests. */
#include "endpoint/service.h"

#include "base/events.h"
#include "base/libc/next.h"
#include "base/message.h"
#include "endpoint/listener.h"
#include "endpoint/requests.h"
#include "heap/events.h"
#include "process/seccomp.h"
#include "profiler/live/always_on.h"
#include "profiler/live/file_thread.h"
#include "profiler/profiler.h"
#include "profiler/settings.h"
#include "sample/libc_locks.h"
#include "sample/own_thread.h"

/* How long a host's unshare, or its end by pthread_exit, may have to wait for the thread. */
#define LONGEST_WAIT (250 * MILLISECOND)

/* A forked child may be arranging its descriptors for an exec, and ours would get in the way. */
#define QUIET_TIME_AFTER_FORK (20 * MILLISECOND)

/* What the threads call. Most go through libc or libmicrohttpd, which cannot leave one out. */
static const int THREAD_CALLS[] = {SYS_accept4,
                                   SYS_bind,
                                   SYS_brk,
                                   SYS_close,
                                   SYS_connect,
                                   SYS_dup3,
                                   SYS_epoll_create1,
                                   SYS_epoll_ctl,
                                   SYS_epoll_pwait,
                                   SYS_eventfd2,
                                   SYS_execve,
                                   SYS_faccessat,
                                   SYS_fchmod,
                                   SYS_fcntl,
                                   SYS_getdents64,
                                   SYS_geteuid,
                                   SYS_getppid,
                                   SYS_getrandom,
                                   SYS_getsockopt,
                                   SYS_kill,
                                   SYS_listen,
                                   SYS_lseek,
                                   SYS_memfd_create,
                                   SYS_mkdirat,
                                   SYS_newfstatat,
                                   SYS_openat,
                                   SYS_ppoll,
                                   SYS_pread64,
                                   SYS_read,
                                   SYS_readlinkat,
                                   SYS_recvfrom,
                                   SYS_sendfile,
                                   SYS_sendmsg,
                                   SYS_sendto,
                                   SYS_setsid,
                                   SYS_setsockopt,
                                   SYS_shutdown,
                                   SYS_socket,
                                   SYS_sysinfo,
                                   SYS_unlinkat,
                                   SYS_wait4,
                                   SYS_write,
#ifdef SYS_poll /* libc prefers these where they exist */
                                   SYS_access,
                                   SYS_epoll_wait,
                                   SYS_poll,
                                   SYS_readlink,
                                   SYS_unlink,
#endif
                                   -1};

static void run_service(void);
static struct own_thread thread = {.name = "nprof-live", .run = run_service};

static bool is_wanted, has_endpoint, has_lost_threads;
static int64_t quiet_time;

static void run_service(void)
{
    heap_ignore_thread();
    own_thread_sleep(&thread, quiet_time);
    while (!thread.must_end) {
        int64_t wait = always_on_rotate_if_due();
        requests_serve(wait < 0 ? 0 : wait < LONGEST_WAIT ? wait : LONGEST_WAIT);
        if (!thread.must_end)
            listener_check();
        own_threads_exit_if_alone();
    }
}

static void start_thread(void)
{
    int error = own_thread_start(&thread);
    if (error)
        message("cannot start the thread for rotation and captures: ", error_text(error));
}

void service_load(void)
{
    if (!settings_find("NPROF_ENABLE") && !settings_find("NPROF_LISTEN"))
        return;
    message_init();
    const struct live_settings *settings = live_settings();
    if (!settings->is_enabled && !settings_find("NPROF_LISTEN"))
        return;
    /* Threads are followed from the start, so that a capture can sample those that block signals.
     */
    int error = profiler_prepare(&settings->options);
    if (error) {
        message("this process cannot be profiled: ", error_text(error));
        return;
    }
    has_endpoint = listener_start(&settings->folder);
    /* A request may make it call the loader, or start a thread. */
    thread.takes_no_libc_lock = !has_endpoint;
    if (!has_endpoint && settings->is_enabled)
        own_threads_spare_libc_locks();
    is_wanted = always_on_start(settings, has_endpoint) || has_endpoint;
    if (is_wanted)
        start_thread();
}

static void start_threads_in_child(void)
{
    if (!is_wanted || has_lost_threads || system_call_is_refused[SYS_clone])
        return;
    if (has_endpoint)
        listener_join();
    always_on_start_thread();
    quiet_time = QUIET_TIME_AFTER_FORK;
    start_thread();
}

static void before_filter(const struct sock_fprog *program, bool is_for_every_thread)
{
    if (!sandbox_forbids_live_profiling(program, THREAD_CALLS))
        return;
    has_lost_threads = true;
    if (!is_for_every_thread || !thread.was_started)
        return;
    message("rotation and the endpoint end here: the program's seccomp filter forbids their calls");
    file_thread_stop();
    own_thread_stop(&thread);
    listener_stop();
}

static void finish(void)
{
    if (!is_wanted)
        return;
    is_wanted = false;
    listener_finish();
    libc_locks_turn_on();
    own_thread_dismiss(&thread);
}

ON_PROCESS_EVENTS(.after_fork = listener_after_fork,
                  .start_threads_in_child = start_threads_in_child, .finish = finish,
                  .before_filter = before_filter);
