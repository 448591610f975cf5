/* The ways that processes begin, change and end. */
#include "scenario.h"

#include <linux/sched.h>
#include <spawn.h>

#ifdef __x86_64__
/* As some runtimes do between fork and exec, with no help from libc. */
SCENARIO(resets_sigprof_unseen_in_brief_children, X86_64)
{
    for (int turn = 0; turn < 60; turn++) {
        pid_t child = fork();
        if (child == 0) {
            const long by_default[4] = {0};
            long result = SYS_rt_sigaction;
            register long size __asm__("r10") = 8;
            __asm__ volatile("syscall"
                             : "+a"(result)
                             : "D"(SIGPROF), "S"(by_default), "d"(0), "r"(size)
                             : "rcx", "r11", "memory");
            for (int64_t start = cpu_time(); cpu_time() - start < MILLISECOND / 3;)
                ;
            _exit((int)result);
        }
        CHECK(status_of(child) == 0);
    }
    work(USUAL_WORK);
}
#endif

SCENARIO(is_killed, DIES_OF(SIGKILL))
{
    work(2 * USUAL_WORK);
    raise(SIGKILL);
}

SCENARIO(is_terminated, DIES_OF(SIGTERM))
{
    finish(start(working_thread, 2 * USUAL_WORK));
    raise(SIGTERM);
}

SCENARIO(aborts, DIES_OF(SIGABRT))
{
    work(2 * USUAL_WORK);
    abort();
}

SCENARIO(crashes, DIES_OF(SIGSEGV))
{
    work(2 * USUAL_WORK);
    *(volatile char *)(guarded_stack(4096) - 1) = 0;
}

SCENARIO(leaves_without_exit_handlers, PROFILES(3))
{
    IN_CHILD(work(USUAL_WORK / 2.0); _Exit(0));
    IN_CHILD(work(USUAL_WORK / 2.0); syscall(SYS_exit_group, 0));
    work(USUAL_WORK / 2.0);
    _exit(0);
}

SCENARIO(leaves_quickly, DIES_OF(0))
{
    work(2 * USUAL_WORK);
    quick_exit(0);
}

static void work_at_exit(void)
{
    work(USUAL_WORK);
    NO_TAIL_CALL();
}

SCENARIO(works_in_an_exit_handler, UNDER(work_at_exit))
{
    atexit(work_at_exit);
}

ROLE(worker)
{
    work(USUAL_WORK / 2.0);
}

#define WORKER ((char *[]){arguments[0], "worker", NULL})

SCENARIO(executes_itself, PROFILES(2))
{
    work(USUAL_WORK);
    execv(arguments[0], WORKER);
    CHECK(false);
}

SCENARIO(executes_from_a_thread_with_no_environment)
{
    start(working_thread, 1);
    work(USUAL_WORK);
    block_everything();
    syscall(SYS_execve, "/bin/sh", (char *[]){"sh", "-c", "sleep 0.01", NULL}, (char *[]){NULL});
    CHECK(false);
}

SCENARIO(fails_to_execute, PROFILES(2))
{
    IN_CHILD(CHECK(execlp("no such program", "", NULL) == -1 && errno == ENOENT); worker());
    CHECK(execl("/", "", NULL) == -1 && errno == EACCES);
    worker();
}

ROLE(expects_sigprof_ignored)
{
    raise(SIGPROF);
    worker();
}

SCENARIO(hands_on_an_ignored_sigprof)
{
    signal(SIGPROF, SIG_IGN);
    worker();
    execl(arguments[0], arguments[0], "expects_sigprof_ignored", NULL);
    CHECK(false);
}

static int cloned(void *unused)
{
    worker();
    return unused != NULL;
}

static void work_if_child(pid_t child)
{
    if (child == 0)
        _exit(cloned(NULL));
    CHECK(status_of(child) == 0);
}

SCENARIO(forks_in_every_way, PROFILES(6))
{
    work_if_child(fork());
    work_if_child(_Fork());
    work_if_child(syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0));
    struct clone_args request = {.exit_signal = SIGCHLD};
    pid_t child = syscall(SYS_clone3, &request, sizeof request);
    work_if_child(child < 0 ? fork() : child);
    CHECK(status_of(clone(cloned, guarded_stack(4096) + 1024, SIGCHLD, NULL)) == 0);
}

SCENARIO(spawns_in_every_way)
{
    pid_t child;
    CHECK(posix_spawn(&child, arguments[0], NULL, NULL, WORKER, environ) == 0);
    CHECK(status_of(child) == 0);
    char *const *command = WORKER;
    /* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork) */
    if ((child = vfork()) == 0) {
        signal(SIGPROF, SIG_IGN);
        closefrom(3);
        execv(command[0], command);
        _exit(1);
    }
    /* NOLINTEND(clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork) */
    CHECK(status_of(child) == 0);
    CHECK(signal(SIGPROF, SIG_DFL) == SIG_DFL);
    setenv("PROGRAM", arguments[0], true);
    CHECK(system("\"$PROGRAM\" worker") == 0);
    CHECK(pclose(popen("exec \"$PROGRAM\" worker", "r")) == 0);
    worker();
}

static volatile bool is_over;

static void *make_threads(void *unused)
{
    while (!is_over)
        finish(start((void *(*)(void *))(void (*)(void))sched_yield, 0));
    return unused;
}

SCENARIO(forks_while_threads_come_and_go)
{
    pthread_t maker = start(make_threads, 0);
    for (int round = 0; round < 30; round++)
        IN_CHILD(if (round % 10 == 0) finish(start(working_thread, USUAL_WORK / 2)));
    is_over = true;
    finish(maker);
}

static void *fork_from_thread(void *unused)
{
    IN_CHILD(worker(); IN_CHILD(worker()));
    return unused;
}

SCENARIO(has_grandchildren_from_a_thread, UNDER(fork_from_thread), PROFILES(3))
{
    finish(start(fork_from_thread, 0));
}

static pthread_barrier_t barrier;
static char *lent_text;

static void *lend_text(void *unused)
{
    char text[16 << 10];
    lent_text = memset(text, 'x', sizeof text - 1);
    text[sizeof text - 1] = '\0';
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return unused;
}

/* A launcher reads its arguments so, and the destructor of a static thread pool joins so. */
SCENARIO(reads_the_stack_of_a_parents_thread_and_joins_it)
{
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_t lender = start(lend_text, 0);
    pthread_barrier_wait(&barrier);
    IN_CHILD(CHECK(strspn(lent_text, "x") == (16 << 10) - 1); finish(lender));
    pthread_barrier_wait(&barrier);
    finish(lender);
    work(USUAL_WORK);
}

SCENARIO(becomes_a_daemon, ORPHANS)
{
    CHECK(daemon(false, true) == 0);
    IN_CHILD(clearenv(); umask(0777); work(USUAL_WORK));
}

SCENARIO(has_no_child_but_its_own)
{
    worker();
    IN_CHILD(worker());
    CHECK(waitpid(-1, NULL, __WALL | WNOHANG) == -1 && errno == ECHILD);
}

SCENARIO(is_stopped_and_continued)
{
    pid_t child = fork();
    if (child == 0) {
        worker();
        raise(SIGSTOP);
        work_if_child(0);
    }
    CHECK(waitpid(child, NULL, WUNTRACED) == child && kill(child, SIGCONT) == 0);
    work_if_child(child);
}

SCENARIO(overwrites_its_arguments_and_environment, PROFILES(2))
{
    for (char **each = arguments; *each; each++)
        memset(*each, 'x', strlen(*each));
    for (char **each = environ; *each; each++)
        memset(*each, 'x', strlen(*each));
    environ = NULL;
    IN_CHILD(work(USUAL_WORK));
}
