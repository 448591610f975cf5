#include "profiler/live/file_thread.h"

#include "base/events.h"
#include "base/message.h"
#include "base/signal_set.h"
#include "heap/dump/dump_queue.h"
#include "heap/events.h"
#include "record/background.h"
#include "record/recording.h"
#include "sample/own_thread.h"

static void prepare(void);
static void run(void);
static void take_over(void);
static struct own_thread thread = {.name = "nprof-files",
                                   .prepare = prepare,
                                   .run = run,
                                   .wake = background_wake,
                                   .after_stop = take_over,
                                   .wants_own_descriptors = true,
                                   .takes_no_libc_lock = true};
static void (*after_round)(void);

/* With glibc's signals open, or a setuid in the host would wait for the whole round. Their handlers
 * take none of our locks. */
static void write_files(void)
{
    recordings_write_background();
    dump_queue_write();
    after_round();
}

static void prepare(void)
{
    heap_ignore_thread();
    message_defer_from(thread.has_own_descriptors ? current_thread_id() : 0);
    background_expect_thread(true);
}

static void run(void)
{
    background_serve(write_files, &thread.must_end);
    message_defer_from(0);
}

/* The thread's descriptors have ended with it, and the host may be about to give up the right to
 * open the files again. So from now on they are among the host's, where they outlast a thread. */
static void take_over(void)
{
    thread.wants_own_descriptors = thread.has_own_descriptors = false;
    BLOCK_SIGNALS(saved);
    background_expect_thread(false);
    recordings_take_over_background();
    dump_queue_write();
    message_say_deferred();
}

void file_thread_start(void (*task)(void))
{
    after_round = task;
    own_thread_start(&thread);
}

void file_thread_stop(void)
{
    own_thread_stop(&thread);
}

static void after_fork(void)
{
    background_expect_thread(false);
    message_defer_from(0);
    dump_queue_forget();
    thread.wants_own_descriptors = true;
}

ON_PROCESS_EVENTS(.after_fork = after_fork);
